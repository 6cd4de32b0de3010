kind: training
description: AdaptThink's reinforcement learning, with its authors' settings, on HRBench's training problems.
task: skip_thinking
algorithm: grpo
dataset: math_lighteval
parameters: {delta: 0.05, no_think_tokens: 4096}
rollouts:
  samples: 16
  sampling: {temperature: 0.6, max_tokens: 16384}
# Eight processes take 128 problems a step.
optimiser:
  learning_rate: 2e-6
  batch_size: 2
  accumulation: 128
  group_size: 16
  temperature: 0.6
  beta: 0
  max_length: 32768
  schedule: constant_with_warmup
processes: 8
save_steps: 5
