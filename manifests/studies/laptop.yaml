kind: study
description: >-
  Every stage and method on a miniature hybrid model and generated problems. It shows that the pipeline
  works, and says nothing about the paper.
engine: {kind: transformers, threads: 1}
sampling: {temperature: 0}
datasets: [mini_math, mini_hard, mini_code]
runs:
  training_free:
    models: [miniature]
    methods:
      - full_think
      - no_think
      - budget_low
      - budget_medium
      - budget_high
      - prompt_tuning
      - routing
      - speculative_trigger
      - speculative_entropy
tables:
  tradeoffs: {title: Accuracy against tokens}
