kind: training
extends: pt_dpo
description: Trains the draft on the outcome of both passes.
task: draft
rollouts: {budgets: null}
