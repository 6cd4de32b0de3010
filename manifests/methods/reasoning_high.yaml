kind: method
name: Effort-High
description: Always reasons with high effort.
family: baseline
strategy: hrbench.strategies.fixed:answer
parameters: {mode: high}
