kind: training
extends: pt_sft
description: Rewards a correct answer, and more so a short one.
algorithm: grpo
# A process takes four problems a step, eight rollouts each. The authors' files give no epochs; their
# launcher has two.
optimiser:
  learning_rate: 1e-6
  epochs: 2
  batch_size: 4
  accumulation: 8
  group_size: 8
  temperature: 1.0
  beta: 0.01
  max_length: 98304
  warmup: 0
  weight_decay: 0
  schedule: constant_with_warmup
