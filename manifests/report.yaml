# What a report shows unless its study says otherwise. A table's own `columns` take the place of these, and a
# study's `report` block changes the rest.

# The columns of a table that names none: those under its id, or else `default`.
columns:
  default: [{metric: accuracy, by: dataset}, accuracy, tokens, token_reduction]
  tradeoffs: [accuracy, tokens, token_reduction]
  scale: [accuracy, tokens, token_reduction]
  domains: [{metric: accuracy, by: domain}, {metric: token_reduction, by: domain}]
  training: [accuracy, tokens, token_reduction, training_gain, training_reduction]
  failures: [accuracy, cut_off, unanswered, routed_to_think, escalated, escalated_and_wrong]

domains: {math: Math, choice: Science, code: Code}

scale_methods:
  full_think: solid
  no_think: dotted
  prompt_tuning: solid
  routing: solid
  speculative_entropy: solid
  speculative_trigger: dotted

# Those of the paper's Appendix C.
failure_cases:
  shortened:
    title: Training shortened the reasoning and lost a problem that Prompt-Tuning solved
    when: shorter_and_lost
    methods: [pt_grpo, prompt_tuning]
  misrouted:
    title: The router chose not to think, and lost a problem that Full-Think solved
    when: skipped_thinking_and_lost
    methods: [routing, full_think]
  unsolved:
    title: Neither mode solves the problem, and routing did not either
    when: all_wrong
    methods: [routing, full_think, no_think]
  escalated:
    title: Speculation escalated, paid for two passes and was still wrong
    when: escalated_and_wrong
    methods: [speculative_entropy, no_think]
  cut_off:
    title: Thinking ran into the token cap on a problem that No-Think solved
    when: cut_off_and_lost
    methods: [full_think, no_think]
