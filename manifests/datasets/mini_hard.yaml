kind: dataset
name: Mini hard
description: Harder generated chains of arithmetic for the miniature model.
domain: math
rows: 100
path: miniature/mini_hard.jsonl
columns: {id: id}
