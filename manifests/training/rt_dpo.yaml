kind: training
extends: pt_dpo
description: Trains the router alone, on what the base model makes of each mode.
task: router
rollouts: {budgets: null}
