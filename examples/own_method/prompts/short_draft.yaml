kind: prompt
system: Keep only a short draft of each step.
user: |-
  {{ problem }}

  {{ instruction }}
