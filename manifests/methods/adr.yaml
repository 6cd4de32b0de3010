kind: method
name: ADR
description: The model is trained to divide its thinking into easy and hard units. Inference is one plain call.
family: speculation
citation: arXiv:2510.10207
fidelity: approximation
differs: Training does not branch at a change from easy to hard, and the base model rewrites its own traces.
strategy: hrbench.strategies.fixed:answer
roles: {model: adr}
parameters: {mode: think}
