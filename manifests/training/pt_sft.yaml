kind: training
description: Imitates the shortest correct rollout under the Prompt-Tuning prompt.
task: depth
algorithm: sft
dataset: math_lighteval
rollouts:
  samples: 8
  budgets: [1024, 2048, 4096]
  sampling: {temperature: 0.7, max_tokens: 8192}
# The values in the configuration files of HRBench's authors, who train on eight GPUs.
optimiser: {learning_rate: 2e-5, epochs: 2, batch_size: 4, accumulation: 4, max_length: 122880, warmup: 0.03, weight_decay: 0.01}
processes: 8
