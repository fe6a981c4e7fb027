id: csrd_band_mixer
label: Band Mixer
category: '[CSRD]/Generator'
flags:
- python

inputs:
- domain: stream
  dtype: complex

outputs:
- domain: stream
  dtype: complex

templates:
  imports: from gnuradio import csrd
  make: csrd.band_mixer()

documentation: |
  Resamples each burst of a scenario to the frame's rate, shifts it to its carrier and adds it
  at its start time. It measures each burst's received power and interference, and sends one
  segment for each receive antenna.

file_format: 1
