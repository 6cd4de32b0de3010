kind: study
description: The runs of a claim that is settled before all their problems are answered.
reference: ../../claims
engine: {kind: transformers, threads: 1}
sampling: {temperature: 0.7}
datasets: [mini_hard]
runs:
  baselines: {models: [miniature], methods: [full_think, no_think]}
