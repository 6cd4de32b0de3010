kind: study
description: >-
  A real hybrid reasoner that fits one GPU, on real benchmarks. HRBench did not run this model.
  Copy this study for a model of your own.
engine: {kind: transformers, concurrency: 32}
sampling: {temperature: 0, max_tokens: 32768}
reference: smollm3
datasets: [math500, aime2025, gpqa, livecode, codeforces]
runs:
  training_free:
    models: [smollm3-3b]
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
