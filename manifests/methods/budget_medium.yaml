kind: method
name: Budget-Medium
description: Thinks within a medium budget.
family: baseline
strategy: hrbench.strategies.fixed:answer
parameters: {mode: 4096}
