kind: method
name: DynaThink
description: Accepts a majority of five samples that also has the fewest steps, and otherwise votes among eight.
family: prompting
citation: arXiv:2407.01009
fidelity: original
strategy: hrbench.strategies.external.dynathink:vote_in_two_stages
parameters: {first_samples: 5, total_samples: 8, temperature: 0.7, mode: no_think}
ours: [temperature, mode]
