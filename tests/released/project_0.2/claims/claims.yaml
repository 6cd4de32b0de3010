model: miniature
claims:
  - id: G01
    statement: Thinking gains over 5 points.
    dataset: mini_hard
    method: full_think
    metric: accuracy
    above: no_think
    margin: 5
