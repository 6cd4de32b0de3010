kind: training
description: MixReasoning's concise adapter, with the settings of its paper's second version.
task: concise
algorithm: sft
dataset: math_lighteval
rollouts:
  samples: 10
  sampling: {temperature: 0.7, max_tokens: 8192}
lora: {rank: 32, alpha: 64}
optimiser: {learning_rate: 1e-5, epochs: 1, batch_size: 4, accumulation: 16}
