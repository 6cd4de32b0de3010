kind: study
description: Routing before and after training on a reward of one's own, on the miniature model.
engine: {kind: transformers, threads: 1}
datasets: [mini_math]
runs:
  comparison:
    models: [miniature]
    methods: [routing, priced_routing]
train_limit: 64
overrides:
  # The recipe, scaled to a model of 0.4 million parameters and one core.
  training:
    "*":
      dataset: mini_train
      processes: 1
      rollouts: {samples: 2, sampling: {max_tokens: 160}}
      optimiser: {learning_rate: 7e-4, epochs: 1, batch_size: 64, accumulation: 1, schedule: linear, temperature: 1.5}
