kind: method
name: Effort-Low
description: Always reasons with low effort.
family: baseline
strategy: hrbench.strategies.fixed:answer
parameters: {mode: low}
