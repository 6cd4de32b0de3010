kind: method
extends: prompt_tuning
name: PT-GRPO
description: Prompt-Tuning, with the model trained by GRPO to choose its depth.
roles: {model: pt_grpo}
