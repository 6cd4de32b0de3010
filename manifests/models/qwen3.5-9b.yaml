kind: model
name: Qwen3.5-9B
billion_parameters: 9
hub: Qwen/Qwen3.5-9B
modes:
  think: {enable_thinking: true}
  no_think: {enable_thinking: false}
# Its template has no budget of its own.
budget: {enforce: true}
end_tokens: ["<|im_end|>", "<|endoftext|>"]
entropy_threshold: 0.10
parameters:
  # DEER's own settings for Qwen3.
  deer: {mean: geometric, must_close: true, thinking_share: 0.8}
