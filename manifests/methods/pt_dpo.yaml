kind: method
extends: prompt_tuning
name: PT-DPO
description: Prompt-Tuning, with the model trained by DPO to choose its depth.
roles: {model: pt_dpo}
