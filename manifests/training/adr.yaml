kind: training
extends: pt_grpo
description: ADR's second stage, without branching. Its settings were not found, so all are ours.
task: units
after: adr_sft
rollouts: {budgets: null}
parameters: {entropy: 0.1, beta: 0.7}
prompts: {compress: compress_steps}
