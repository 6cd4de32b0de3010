kind: method
name: No-Think
description: Never thinks.
family: baseline
strategy: hrbench.strategies.fixed:answer
parameters: {mode: no_think}
