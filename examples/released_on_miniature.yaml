kind: study
extends: paper
description: The settings of the authors' released code, with the miniature model and its problems standing in.
reference: null
engine: {kind: transformers}
judge: {enabled: false}
replace:
  models: {qwen3.5-9b: miniature}
overrides:
  datasets:
    math500: {hub: null, path: ../manifests/datasets/miniature/mini_hard.jsonl, rows: 100, columns: {id: id}}
