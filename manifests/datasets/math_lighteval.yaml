kind: dataset
name: MATH train
description: The training split of MATH (Hendrycks et al.), on which the trained methods learn.
domain: math
rows: 7500
keep: [copies, ungradable]  # the paper trains on every row
hub: {repo: DigitalLearningGmbH/MATH-lighteval, files: data/train-*.parquet}
columns: {solution: solution}
