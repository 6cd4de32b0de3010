kind: method
name: Budget Guidance
description: The prompt states a thinking budget.
family: prompting
citation: arXiv:2506.13752
fidelity: approximation
differs: The budget is only stated; no trained length predictor guides the decoding.
strategy: hrbench.strategies.fixed:answer
prompts: {prompt: budget_guidance}
# A budget as the mode would cut the reasoning off on some models, which the original never does.
parameters: {mode: think, stated_budget: 512}
