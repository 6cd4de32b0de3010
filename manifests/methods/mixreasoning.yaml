kind: method
name: MixReasoning
description: Writes with a concise adapter, and rewrites uncertain stretches without it.
family: speculation
citation: arXiv:2510.06052v1
fidelity: original
differs: The adapter is on or off, and changes only at the boundaries of fixed windows.
strategy: hrbench.strategies.external.mixreasoning:switch_by_entropy
roles: {detailed: base, concise: mix_concise}
# On normalised top-20 entropy, 0.6 is a choice among six equal candidates and 0.4 among about three.
parameters: {window: 32, upper: 0.6, lower: 0.4}
ours: [window, upper, lower]
needs: [continuation, logprobs]
