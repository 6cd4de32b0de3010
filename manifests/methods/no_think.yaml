kind: method
name: No-Think
description: The model answers every problem without thinking.
family: baseline
strategy: hrbench.strategies.fixed:answer
parameters: {mode: no_think}
