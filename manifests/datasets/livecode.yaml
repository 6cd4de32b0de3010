kind: dataset
name: LiveCodeBench
description: The HRBench authors' slice of LiveCodeBench (Jain et al.), with each statement's public examples as its tests.
domain: code
rows: 167
# The published accuracies fit this count, but the authors' file has not been counted.
rows_confirmed: false
keep: [copies]  # the paper counts every row
download:
  url: https://raw.githubusercontent.com/usail-hkust/HRBench/4efc9df2c2e3878203467867bb39cedad9648e9b/data/LiveCode_Bench.json
columns: {tests: test_cases}
grading:
  limits: {seconds: 30}  # the authors' limit
