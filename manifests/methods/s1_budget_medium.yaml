kind: method
extends: s1_budget_high
name: S1-Medium
parameters: {budget: 4096}
