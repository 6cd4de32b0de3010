kind: method
name: Full-Think
description: Always thinks.
family: baseline
strategy: hrbench.strategies.fixed:answer
parameters: {mode: think}
