kind: study
description: Sampled budgets and early exits, a sweep, a method of the user's and a trained router.
reference: ../../reference
engine: {kind: transformers, threads: 1}
sampling: {temperature: 0.7}
datasets: [chains]
runs:
  baselines:
    models: [miniature]
    methods: [full_think, no_think]
    repeats: [0, 1]
  steered:
    models: [miniature]
    methods: [budget_low, budget_medium, s1_budget_low, deer, rt_sft, agree]
  thresholds:
    models: [miniature]
    methods: [speculative_entropy]
    sweep: {threshold: [0.01, 0.9]}
overrides:
  training:
    rt_sft:
      dataset: drills
      processes: 1
      rollouts: {samples: 2, sampling: {max_tokens: 160}}
      optimiser: {learning_rate: 1e-3, epochs: 1, batch_size: 4, accumulation: 1}
      lora: {rank: 2}
