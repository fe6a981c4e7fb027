# One short walk, with coarse timing and surfaces.
placements: 1
subjects: 1
duration_s: 2.8
people: {edge_m: 0.025}
sounder: {frame_period_s: 0.052}
lidar: {columns: 1024}
