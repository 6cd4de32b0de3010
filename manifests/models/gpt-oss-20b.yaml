kind: model
name: gpt-oss-20B
description: It always reasons, so its lowest effort stands in for not thinking.
billion_parameters: 20
hub: openai/gpt-oss-20b
# Most of its weights have four bits. This is our estimate.
memory_gb: 20
modes:
  high: {reasoning_effort: high}
  medium: {reasoning_effort: medium}
  low: {reasoning_effort: low}
  think: high
  no_think: low
  adaptive: medium
reasoning:
  open: <|channel|>analysis<|message|>
  close: <|end|>
  closing: <|end|><|start|>assistant<|channel|>final<|message|>
  # A constraint may stand in the header, as in `final <|constrain|>json`.
  answer_header: <\|channel\|>final.*?<\|message\|>
end_tokens: ["<|return|>"]
entropy_threshold: 0.08
prompts: {choose_depth: choose_effort, router: router_effort}
parameters:
  budget_guidance_low: {mode: low}
  budget_guidance_medium: {mode: medium}
  budget_guidance_high: {mode: high}
