# How the paper names things, and what its gains are measured against. These are also the defaults for every
# other reference folder, and for tables that belong to no study.

baselines:
  default: full_think
  think: full_think
  no_think: no_think
  # What a model with efforts has in place of the two modes.
  stand_ins: {full_think: reasoning_high, no_think: reasoning_low}
  # The paper does not say which speculative variant its trained cells are measured against. Entropy is the one
  # that it gives figures for.
  trained_from:
    pt_sft: prompt_tuning
    pt_dpo: prompt_tuning
    pt_grpo: prompt_tuning
    rt_sft: routing
    rt_dpo: routing
    rt_grpo: routing
    spec_sft: speculative_entropy
    spec_dpo: speculative_entropy
    spec_grpo: speculative_entropy

# Names that leave open which of several methods is meant.
either:
  Spec: [speculative_entropy, speculative_trigger]
  Spec-TF: [speculative_entropy, speculative_trigger]
  Speculative: [speculative_entropy, speculative_trigger]

# The first of each is shown. Case and punctuation never matter. A bare name, such as S1, means the setting that
# the authors' script runs.
spellings:
  model:
    qwen3.5-2b: [Qwen3.5-2B]
    qwen3.5-9b: [Qwen3.5-9B]
    gpt-oss-20b: [gpt-oss-20B]
    seed-oss-36b: [Seed-OSS-36B, Seed-OSS-36B-Instruct]
    deepseek-v3.1: [DeepSeek-V3.1, DeepSeek-V3.1-671B]
    kimi-k2.5: [Kimi-K2.5, Kimi-K2.5-1.1T]
  method:
    full_think: [Full-Think, FT]
    no_think: [No-Think, NT]
    budget_low: [Budget-Low]
    budget_medium: [Budget-Medium]
    budget_high: [Budget-High]
    reasoning_low: [Reasoning-Low]
    reasoning_medium: [Reasoning-Medium]
    reasoning_high: [Reasoning-High]
    prompt_tuning: [Prompt-Tuning, PT-TF, PT]
    routing: [Routing, RT-TF, RT]
    speculative_trigger: [Spec-Trigger]
    speculative_entropy: [Spec-Entropy]
    pt_sft: [PT-SFT]
    pt_dpo: [PT-DPO]
    pt_grpo: [PT-GRPO]
    rt_sft: [RT-SFT]
    rt_dpo: [RT-DPO]
    rt_grpo: [RT-GRPO]
    spec_sft: [Spec-SFT]
    spec_dpo: [Spec-DPO]
    spec_grpo: [Spec-GRPO]
    s1_budget_low: [S1-Low]
    s1_budget_medium: [S1-Medium]
    s1_budget_high: [S1, S1-High]
    tale_low: [TALE-Low]
    tale_medium: [TALE-Medium]
    tale_high: [TALE-High]
    budget_guidance_low: [Budget Guidance-Low]
    budget_guidance_medium: [Budget Guidance]
    budget_guidance_high: [Budget Guidance-High]
    tale_ep: [TALE]
    chain_of_draft: [Chain-of-Draft, CoD]
    sketch_of_thought: [Sketch-of-Thought, SoT]
    dynathink: [DynaThink]
    deer: [DEER]
    rasc: [RASC]
    adaptthink: [AdaptThink]
    hdflow: [HDFlow]
    mixreasoning: [MixReasoning]
    adr: [ADR]
  dataset:
    math500: [MATH500]
    aime2025: [AIME 2025, AIME, AIME25]
    gpqa: [GPQA-Diamond, GPQA-D]
    livecode: [LiveCodeBench, LCB]
    codeforces: [Codeforces, CF]
    average: [average, avg, mean, overall]
