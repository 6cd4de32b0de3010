kind: method
name: Prompt-Tuning
description: A system prompt tells the model to choose its own depth.
family: prompting
strategy: hrbench.strategies.prompting:choose_depth
prompts: {prompt: choose_depth}
