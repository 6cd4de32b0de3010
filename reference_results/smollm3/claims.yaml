# What the figures on SmolLM3's model card say, where they are far enough apart to test on 30 problems.
model: smollm3-3b
claims:
  - id: S01
    where: model card
    statement: Thinking makes SmolLM3 more accurate on AIME 2025.
    reading: The card gives 36.7 with thinking and 9.3 without, under sampling of its own.
    method: full_think
    dataset: aime2025
    metric: accuracy
    above: no_think
