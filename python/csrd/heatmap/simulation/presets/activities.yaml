# Rooms and yards with one or two people at any activity, and often a robot.
placements: 20
subjects: 5
scene:
  kind: {choice: [room, yard], weights: [3, 1]}
  robot: [0, 1]
people:
  count: [1, 2]
  activity: [walk, sit, gesture, sleep]
