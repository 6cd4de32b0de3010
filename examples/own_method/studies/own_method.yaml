kind: study
description: Second Opinion between the two baselines, on the miniature model.
engine: {kind: transformers, threads: 1}
datasets: [mini_math]
runs:
  comparison:
    models: [miniature]
    methods: [no_think, second_opinion, full_think]
overrides:
  prompts:
    # The miniature model boxes its answer unasked, and cannot read the instruction.
    short_draft: {user: "{{ problem }}"}
