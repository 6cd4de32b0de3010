kind: dataset
name: Mini math
description: Generated chains of arithmetic for the miniature model.
domain: math
rows: 200
path: miniature/mini_math.jsonl
columns: {id: id}
