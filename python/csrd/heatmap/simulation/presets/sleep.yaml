# Half a minute of breathing and heartbeat.
placements: 1
subjects: 1
duration_s: 30
people: {activity: sleep}
sounder: {frame_period_s: 0.026}
lidar: {period_s: 0.5}
camera: {period_s: 0.7}
