kind: study
extends: paper
description: >-
  HRBench's 527 runs, without the faults of the authors' released code. It is held to the paper's claims;
  its distance from the published numbers is shown and fails nothing.
held_to_numbers: false
sampling: {temperature: 0, repetition_penalty: 1}
uncharged: null
judge: {characters: null}
overrides: null
replace: null
departures:
  gpqa: null
  corrected:
    text: Decoding, cost, budgets, grading and the external methods are corrected, as docs/departures.md lists.
