kind: training
extends: pt_grpo
description: Trains the router alone, on what the base model makes of each mode.
task: router
rollouts: {budgets: null}
