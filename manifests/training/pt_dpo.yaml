kind: training
extends: pt_sft
description: Prefers the shortest correct rollout to a wrong or a longer one.
algorithm: dpo
optimiser: {learning_rate: 5e-7, epochs: 1, beta: 0.1, weight_decay: 0}
