# One centred signal that fills 4,096 samples, for classification.
extend: wideband
frame:
  sample_count: 4096
placement:
  mode: centred
transmitters:
  count: 1
channel:
  snr_db: [-20, 30]
  distance_m: [1, 10]
  echo_delay_s: {log_uniform: [1e-8, 3e-7]}
