kind: model
name: Seed-OSS-36B
billion_parameters: 36
hub: ByteDance-Seed/Seed-OSS-36B-Instruct
gpus: 2
modes:
  think: {thinking_budget: -1}
  no_think: {thinking_budget: 0}
# The model is told its budget and trained to keep to it, but nothing stops it.
budget: {argument: thinking_budget}
reasoning: {open: "<seed:think>", close: "</seed:think>", closing: "</seed:think>"}
end_tokens: ["<seed:eos>"]
entropy_threshold: 0.06
prompts: {choose_depth: choose_budget, router: router_fine_budgets}
parameters:
  budget_guidance_low: {mode: 128}
  budget_guidance_medium: {mode: 512}
  budget_guidance_high: {mode: 2048}
