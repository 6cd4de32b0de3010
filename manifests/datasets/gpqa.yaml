kind: dataset
name: GPQA
description: GPQA-Diamond (Rein et al.), graduate-level science questions. Gated; its text must not be published.
domain: choice
rows: 198
confidential: true
hub: {repo: Idavidrein/gpqa, files: gpqa_diamond.csv, gated: true}
columns:
  problem: Question
  answer: Correct Answer
  distractors: [Incorrect Answer 1, Incorrect Answer 2, Incorrect Answer 3]
