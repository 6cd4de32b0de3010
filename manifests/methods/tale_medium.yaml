kind: method
name: TALE-Medium
description: TALE's solving prompt with one budget for every problem.
family: prompting
citation: arXiv:2412.18547
fidelity: approximation
differs: The stated budget is fixed, not estimated for each problem.
strategy: hrbench.strategies.fixed:answer
prompts: {prompt: tale_solve}
parameters: {mode: adaptive, stated_budget: 500}
