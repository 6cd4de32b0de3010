kind: study
description: >-
  Every stage and method on a miniature hybrid model and generated problems. It shows that the pipeline
  works, and says nothing about the paper.
reference: laptop
engine: {kind: transformers, threads: 1}
sampling: {temperature: 0}
datasets: [mini_math, mini_hard, mini_code]

runs:
  training_free:
    models: [miniature]
    methods: &training_free
      [full_think, no_think, budget_low, budget_medium, budget_high,
       prompt_tuning, routing, speculative_trigger, speculative_entropy]
  trained:
    models: [miniature]
    methods: [pt_sft, pt_dpo, pt_grpo, rt_sft, rt_dpo, rt_grpo, spec_sft, spec_dpo, spec_grpo]
  external:
    models: [miniature]
    methods:
      [s1_budget_low, s1_budget_high, tale_ep, budget_guidance_medium, chain_of_draft, sketch_of_thought,
       dynathink, deer, rasc, adaptthink, hdflow, mixreasoning, adr]

tables:
  tradeoffs:
    title: Accuracy against tokens
    methods: *training_free
  domains:
    title: Task domains
    methods: [full_think, no_think, prompt_tuning, routing, speculative_trigger, speculative_entropy]
  training:
    title: The effect of training
    methods:
      [full_think, prompt_tuning, routing, speculative_entropy,
       pt_sft, pt_dpo, pt_grpo, rt_sft, rt_dpo, rt_grpo, spec_sft, spec_dpo, spec_grpo]
  external:
    title: External methods
    methods:
      [full_think, no_think, s1_budget_low, s1_budget_high, tale_ep, budget_guidance_medium, chain_of_draft,
       sketch_of_thought, dynathink, deer, rasc, adaptthink, hdflow, mixreasoning, adr]
  failures:
    title: Failure cases
    methods: [full_think, no_think, prompt_tuning, pt_grpo, routing, speculative_entropy]

train_limit: 384
overrides:
  # The paper's recipes, scaled to a model of 0.4 million parameters and one core.
  training:
    "*":
      dataset: mini_train
      processes: 1
      rollouts: {samples: 8, sampling: {temperature: 0.7, max_tokens: 160}}
    pt_sft: &sft
      optimiser: {learning_rate: 1e-4, epochs: 1, batch_size: 16, accumulation: 1}
      rollouts: {budgets: null}
    rt_sft: *sft
    spec_sft: *sft
    pt_dpo: &dpo
      optimiser: {learning_rate: 5e-5, epochs: 1, batch_size: 16, accumulation: 1}
      rollouts: {budgets: null}
    rt_dpo: *dpo
    spec_dpo: *dpo
    pt_grpo:
      optimiser: {learning_rate: 5e-5, epochs: 0.6, batch_size: 128, accumulation: 1, schedule: linear}
      rollouts: {budgets: null}
    # Its router and its drafts are so sure of themselves that a group needs more heat to differ at all.
    rt_grpo:
      optimiser: {learning_rate: 7e-4, epochs: 1, batch_size: 64, accumulation: 1, schedule: linear, temperature: 1.5}
    spec_grpo:
      optimiser: {learning_rate: 2e-5, epochs: 1, batch_size: 128, accumulation: 1, schedule: linear, temperature: 2.5}
    adaptthink:
      optimiser: {learning_rate: 5e-5, epochs: 0.25, batch_size: 128, accumulation: 1, group_size: 8}
    mix_concise:
      parameters: {separator: "\n"}
      prompts: {concise: chain_of_draft}
      lora: {rank: 8, alpha: 16}
      optimiser: {learning_rate: 1e-3, epochs: 2, batch_size: 16, accumulation: 1}
    # It cannot rewrite a step, so easy units stay whole, and its entropy is too low to sort steps by.
    adr_sft:
      parameters: &units {separator: "\n", entropy: 0}
      prompts: null
      optimiser: {learning_rate: 1e-3, epochs: 4, batch_size: 16, accumulation: 1}
    adr:
      parameters: *units
      prompts: null
      optimiser: {learning_rate: 2e-5, epochs: 0.15, batch_size: 128, accumulation: 1}
