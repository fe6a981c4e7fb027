id: csrd_scenario_source
label: Scenario Source
category: '[CSRD]/Generator'
flags:
- python

parameters:
- id: config
  label: Preset or File
  dtype: string
  default: csrd2025
- id: overrides
  label: Overrides
  dtype: raw
  default: '[]'
  hide: part
- id: seed
  label: Seed
  dtype: int
  default: '0'
- id: first
  label: First Scenario
  dtype: int
  default: '1'
- id: count
  label: Scenarios
  dtype: int
  default: '10'

outputs:
- domain: stream
  dtype: byte
  vlen: 1024

asserts:
- ${ 0 <= seed <= 2**63 }
- ${ 1 <= first <= 2**63 }
- ${ 0 <= count <= 2**63 }

templates:
  imports: from gnuradio import csrd
  make: |-
    csrd.scenario_source(
        config=${config},
        overrides=${overrides},
        seed=${seed},
        first=${first},
        count=${count},
    )

documentation: |
  Plans scenarios from a preset or a config file, and sends one item for each, tagged with its
  plan. With 0 scenarios it never ends.

  Overrides is a list of 'key=value' strings, as for csrd generate --set.

file_format: 1
