kind: dataset
name: Codeforces
description: The HRBench authors' selection of Codeforces problems. Long expected outputs are cut short in it.
domain: code
rows: 366
# The published accuracies fit this count, but the authors' file has not been counted.
rows_confirmed: false
keep: [copies]  # the paper counts every row
download:
  url: https://raw.githubusercontent.com/usail-hkust/HRBench/4efc9df2c2e3878203467867bb39cedad9648e9b/data/Codeforces.json
columns: {tests: test_cases}
grading:
  limits: {seconds: 30}  # the authors' limit
