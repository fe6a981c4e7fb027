id: csrd_sigmf_recorder
label: SigMF Recorder
category: '[CSRD]/Files'
flags:
- python

parameters:
- id: path
  label: Recording
  dtype: file_save
  default: recording
- id: sample_rate_hz
  label: Sample Rate (Hz)
  dtype: real
  default: samp_rate
- id: centre_hz
  label: Centre (Hz)
  dtype: real
  default: '0'

inputs:
- domain: stream
  dtype: complex

asserts:
- ${ 0 < sample_rate_hz <= 1e12 }
- ${ abs(centre_hz) <= 1e12 }

templates:
  imports: from gnuradio import csrd
  make: |-
    csrd.sigmf_recorder(
        path=${path},
        sample_rate_hz=${sample_rate_hz},
        centre_hz=${centre_hz},
    )

documentation: |
  Writes any stream as one SigMF recording, which is complete when the graph stops. It never
  overwrites a file.

  Each packet_len burst becomes an annotation, with the label, lower_hz and upper_hz of its csrd
  dictionary. So does each annotation tag from the SigMF Source. An rx_freq tag replaces the
  centre from its sample on.

file_format: 1
