kind: method
extends: speculative_entropy
name: Spec-SFT
description: Spec-Entropy, with a drafter trained by SFT. The base model makes the second pass.
roles: {drafter: spec_sft}
