kind: method
name: Effort-Medium
description: Always reasons with medium effort.
family: baseline
strategy: hrbench.strategies.fixed:answer
parameters: {mode: medium}
