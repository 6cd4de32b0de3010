kind: dataset
name: Mini code
description: Generated chains of arithmetic that the miniature model writes as programs.
domain: code
rows: 50
path: miniature/mini_code.jsonl
columns: {id: id}
