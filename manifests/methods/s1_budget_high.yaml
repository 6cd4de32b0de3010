kind: method
name: S1
description: Budget forcing. The first end of thinking is refused with "Wait", and the budget ends it by force.
family: prompting
citation: arXiv:2501.19393
fidelity: original
strategy: hrbench.strategies.external.s1:force_budget
parameters: {budget: 16384, extensions: 1, extension: Wait, cue: "Final Answer:"}
needs: [continuation]
