kind: method
name: Sketch-of-Thought
description: Without thinking, sketches the reasoning in one of three terse styles.
family: prompting
citation: arXiv:2503.05179
fidelity: approximation
differs: The problem's domain picks the style, not the trained classifier, and each style has one example.
strategy: hrbench.strategies.fixed:answer
prompts: {prompt: sketch_of_thought}
parameters: {mode: no_think}
