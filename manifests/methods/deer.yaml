kind: method
name: DEER
description: Tries an answer at each "Wait", and stops thinking as soon as the model is sure of one.
family: prompting
citation: arXiv:2504.15895
fidelity: original
strategy: hrbench.strategies.external.deer:exit_early
parameters:
  threshold: 0.95
  # These three are DEER's settings for most models. For Qwen3 it has geometric, true and 0.8.
  mean: arithmetic
  must_close: false
  thinking_share: 0.6
  transitions: [Wait]
  trials: 10
  cue: "\n**Final Answer**\n\\boxed"
  trial_tokens: 20
  # DEER's release has no code task. A program's first 20 tokens are boilerplate, of which any model is sure.
  program_cue: "\n**Final Answer**\n```python"
  program_trial_tokens: 200
ours: [program_cue, program_trial_tokens]
needs: [continuation, logprobs]
