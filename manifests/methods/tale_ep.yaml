kind: method
name: TALE
description: One call estimates the tokens that the problem needs, and a second is asked to solve it in fewer.
family: prompting
citation: arXiv:2412.18547
fidelity: original
strategy: hrbench.strategies.external.tale:estimate_then_solve
prompts: {estimate_prompt: tale_estimate, solve_prompt: tale_solve}
parameters: {mode: adaptive, estimate_tokens: 512, fallback_budget: 500}
ours: [estimate_tokens, fallback_budget]
