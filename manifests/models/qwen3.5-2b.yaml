kind: model
extends: qwen3.5-9b
name: Qwen3.5-2B
billion_parameters: 2
hub: Qwen/Qwen3.5-2B
