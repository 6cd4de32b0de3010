kind: dataset
name: Mini train
description: Generated chains of arithmetic on which the miniature model's trained methods learn.
domain: math
rows: 1000
path: miniature/mini_train.jsonl
columns: {id: id}
