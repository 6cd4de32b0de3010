kind: study
description: A little of everything that a store holds.
engine: {kind: transformers, threads: 1}
datasets: [mini_hard, quiz]
runs:
  local:
    models: [miniature]
    methods: [full_think, no_think, budget_low, routing, speculative_entropy, rt_sft, mixreasoning]
    datasets: [mini_hard]
  code:
    models: [miniature]
    methods: [no_think]
    datasets: [mini_code]
  hosted:
    models: [hosted]
    methods: [full_think, no_think]
judge: {model: judge, datasets: [mini_hard, quiz]}
train_limit: 8
overrides:
  training:
    "*":
      dataset: mini_train
      processes: 1
      rollouts: {samples: 2, sampling: {max_tokens: 160}}
      optimiser: {learning_rate: 1e-3, epochs: 1, batch_size: 4, accumulation: 1}
    mix_concise:
      parameters: {separator: "\n"}
      lora: {rank: 2}
