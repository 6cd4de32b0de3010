kind: method
name: Chain-of-Draft
description: Without thinking, reasons in steps of at most five words.
family: prompting
citation: arXiv:2502.18600
fidelity: original
differs: One worked example in place of six to eight, and the benchmark's answer format in place of "####".
strategy: hrbench.strategies.fixed:answer
prompts: {prompt: chain_of_draft}
parameters: {mode: no_think}
