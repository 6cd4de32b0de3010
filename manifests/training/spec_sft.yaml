kind: training
extends: pt_sft
description: Trains the draft on the outcome of both passes.
task: draft
rollouts: {budgets: null}
