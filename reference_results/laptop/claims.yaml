# Our own claims about the miniature model. They show that the pipeline works, and nothing about the paper.
# Margins are wide, so that they hold on any processor. They leave out mini_code, which needs the sandbox.
model: miniature
domains:
  math: [mini_math, mini_hard]

claims:
  - id: L01
    statement: Thinking gains over 20 points, and costs over four times the tokens.
    dataset: math
    all:
      - {method: full_think, metric: accuracy, above: no_think, margin: 20}
      - {method: no_think, metric: token_reduction, above: 75}

  - id: L02
    statement: A smaller thinking budget uses fewer tokens, and the smallest costs over 20 points.
    dataset: math
    all:
      - {method: budget_low, metric: tokens, below: budget_medium, margin: 20}
      - {method: budget_medium, metric: tokens, below: budget_high, margin: 10}
      - {method: budget_low, metric: accuracy, below: budget_high, margin: 20}

  - id: L03
    statement: Prompt-Tuning and Routing gain over 15 points on No-Think, and save a quarter of Full-Think's tokens.
    dataset: math
    method: [prompt_tuning, routing]
    all:
      - {metric: accuracy, above: no_think, margin: 15}
      - {metric: token_reduction, above: 25}

  - id: L04
    statement: Routing thinks more often on the harder dataset.
    method: routing
    metric: routed_to_think
    dataset: mini_hard
    above: {dataset: mini_math}
    margin: 10

  - id: L05
    statement: Speculation keeps Full-Think's accuracy to within 10 points, on fewer tokens.
    dataset: math
    method: [speculative_trigger, speculative_entropy]
    all:
      - {metric: accuracy, at_least: full_think, margin: 10}
      - {metric: token_reduction, above: 10}

  - id: L06
    statement: SFT on the shortest correct rollout saves over 15% of Prompt-Tuning's and of Routing's tokens.
    dataset: math
    method: [pt_sft, rt_sft]
    metric: training_reduction
    above: 15

  - id: L07
    statement: After DPO or GRPO, Prompt-Tuning and Routing still gain over 10 points on No-Think, and save tokens.
    dataset: math
    method: [pt_dpo, pt_grpo, rt_dpo, rt_grpo]
    all:
      - {metric: accuracy, above: no_think, margin: 10}
      - {metric: token_reduction, above: 10}

  - id: L08
    statement: A trained drafter keeps Full-Think's accuracy to within 10 points, on fewer tokens.
    dataset: math
    method: [spec_sft, spec_dpo, spec_grpo]
    all:
      - {metric: accuracy, at_least: full_think, margin: 10}
      - {metric: tokens, below: full_think}

  - id: L09
    statement: AdaptThink, MixReasoning and ADR are more accurate than No-Think.
    dataset: math
    method: [adaptthink, mixreasoning, adr]
    metric: accuracy
    above: no_think
