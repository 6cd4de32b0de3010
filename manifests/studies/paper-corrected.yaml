kind: study
extends: paper
description: >-
  HRBench's 527 runs, without the faults of the authors' released code. It is held to the paper's claims;
  its distance from the published numbers is shown and fails nothing.
held_to_numbers: false
switched_on:
  [decoding, cost, budget, deepseek_budget, graded_text, judge, options, code_tests, originals]
departures:
  gpqa: null
  corrected:
    text: Decoding, cost, budgets, grading and the external methods are corrected, as docs/departures.md lists.
