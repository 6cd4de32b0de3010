kind: method
extends: s1_budget_high
name: S1-Low
parameters: {budget: 1024}
