kind: method
extends: speculative_entropy
name: Spec-DPO
description: Spec-Entropy, with a drafter trained by DPO. The base model makes the second pass.
roles: {drafter: spec_dpo}
