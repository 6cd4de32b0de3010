kind: study
description: >-
  Whatever models, methods and datasets the selectors name, in ./manifests or built in. It is for trying a
  method, and has no reference numbers.
runs_from_selectors: true
engine: {kind: transformers, concurrency: 32}
sampling: {temperature: 0}
tables:
  tradeoffs: {title: Accuracy against tokens}
