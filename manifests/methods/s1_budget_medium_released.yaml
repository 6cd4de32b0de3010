kind: method
extends: s1_budget_high_released
name: S1-Medium
parameters: {mode: 4096}
