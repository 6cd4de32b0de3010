kind: model
name: SmolLM3-3B
billion_parameters: 3
hub: HuggingFaceTB/SmolLM3-3B
modes:
  think: {enable_thinking: true}
  no_think: {enable_thinking: false}
budget: {enforce: true}
reasoning: {closing: "\n</think>\n"}
# HRBench did not run this model. This is its threshold for Qwen.
entropy_threshold: 0.10
