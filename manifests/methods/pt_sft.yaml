kind: method
extends: prompt_tuning
name: PT-SFT
description: Prompt-Tuning, with the model trained by SFT to choose its depth.
roles: {model: pt_sft}
