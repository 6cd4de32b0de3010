kind: method
name: Budget-Low
description: Thinks within a small budget.
family: baseline
strategy: hrbench.strategies.fixed:answer
parameters: {mode: 1024}
