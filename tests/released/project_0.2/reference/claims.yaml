model: miniature
claims:
  - id: S01
    statement: The smallest budget uses fewer tokens than Full-Think.
    dataset: chains
    method: budget_low
    metric: tokens
    below: full_think
