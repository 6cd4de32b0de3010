kind: method
extends: speculative_entropy
name: Spec-GRPO
description: Spec-Entropy, with a drafter trained by GRPO. The base model makes the second pass.
roles: {drafter: spec_grpo}
