id: csrd_sigmf_source
label: SigMF Source
category: '[CSRD]/Files'
flags:
- python

parameters:
- id: path
  label: Recording
  dtype: file_open
  default: ''
- id: repeat
  label: Repeat
  dtype: bool
  default: 'False'
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
- id: channel
  label: Channel
  dtype: int
  default: '0'
  hide: part

outputs:
- domain: stream
  dtype: complex

asserts:
- ${ channel >= 0 }

templates:
  imports: from gnuradio import csrd
  make: |-
    csrd.sigmf_source(
        path=${path},
        repeat=${repeat},
        channel=${channel},
    )

documentation: |
  Replays a SigMF recording of any sample type, given its .sigmf-meta file.

  It tags the rate as rx_rate and each capture's centre as rx_freq. Each annotation becomes an
  annotation tag: a dictionary of label, length, lower_hz and upper_hz, with edges as offsets
  from the centre.

file_format: 1
