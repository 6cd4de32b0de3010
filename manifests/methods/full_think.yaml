kind: method
name: Full-Think
description: The model thinks on every problem.
family: baseline
strategy: hrbench.strategies.fixed:answer
parameters: {mode: think}
