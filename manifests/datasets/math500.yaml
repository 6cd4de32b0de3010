kind: dataset
name: MATH500
description: The 500 test problems of MATH (Hendrycks et al.) that Lightman et al. chose.
domain: math
rows: 500
hub: {repo: HuggingFaceH4/MATH-500, files: test.jsonl}
columns: {id: unique_id}
