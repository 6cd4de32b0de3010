kind: training
extends: pt_sft
description: ADR's first stage, on the base model's own traces. Its settings were not found, so all are ours.
task: units
rollouts: {budgets: null}
parameters: {entropy: 0.1, beta: 0.7}
prompts: {compress: compress_steps}
