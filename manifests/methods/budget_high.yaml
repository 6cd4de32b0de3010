kind: method
name: Budget-High
description: Thinks within a large budget.
family: baseline
strategy: hrbench.strategies.fixed:answer
parameters: {mode: 16384}
