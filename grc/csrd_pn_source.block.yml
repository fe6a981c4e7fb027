id: csrd_pn_source
label: PN Source
category: '[CSRD]/Sounder'
flags:
- python

parameters:
- id: power_dbm
  label: Power (dBm)
  dtype: real
  default: '0'
- id: chips
  label: Chips
  dtype: int
  default: '2047'
- id: taps_per_chip
  label: Samples a Chip
  dtype: int
  default: '2'
  hide: part
- id: roll_off
  label: Roll-off
  dtype: real
  default: '0.25'
  hide: part

outputs:
- domain: stream
  dtype: complex

asserts:
- ${ -200 <= power_dbm <= 200 }
- ${ 3 <= chips < 2**20 and chips & (chips + 1) == 0 }
- ${ 0 <= roll_off <= 1 }
- ${ 1 + roll_off <= taps_per_chip <= 16 }

templates:
  imports: from gnuradio import csrd
  make: |-
    csrd.pn_source(
        power_dbm=${power_dbm},
        chips=${chips},
        taps_per_chip=${taps_per_chip},
        roll_off=${roll_off},
    )

documentation: |
  Repeats a maximal-length sequence of root-raised-cosine chips without end, in square-root
  milliwatts. Chips is one less than a power of two.

  A PN Correlator with the same chips, samples a chip and roll-off measures the channel
  between them.

file_format: 1
