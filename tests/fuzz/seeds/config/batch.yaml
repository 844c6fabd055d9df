job: track
batch:
  batch: 100
  inputs:
    - day*/*.mp4
    - [left.mp4, right.mp4]
    - each: night/*.mp4
      solver: {lambda: 0.5}
    - {name: steadied, inputs: shaky.mp4, stabilise: true}
  sweep:
    solver:
      iterations: [1, 20]
    save: [[mask], [mask, blobs]]
