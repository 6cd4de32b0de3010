kind: method
name: AdaptThink
description: The model is trained to skip thinking by closing the block at once. Inference is one plain call.
family: routing
citation: arXiv:2505.13417
fidelity: original
differs: Trained on HRBench's training problems, and thinking is forced by the base model's own first word.
strategy: hrbench.strategies.prompting:choose_depth
roles: {model: adaptthink}
parameters: {skipped_below: 1, full_above: 0}
