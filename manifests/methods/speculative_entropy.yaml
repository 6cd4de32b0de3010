kind: method
name: Spec-Entropy
description: Answers without thinking, and thinks afresh if the draft has uncertain tokens. Each model has its own threshold.
family: speculation
strategy: hrbench.strategies.speculation:on_entropy
roles: {drafter: base, solver: base}
parameters: {count: 3, share: 0.05}
needs: [logprobs]
