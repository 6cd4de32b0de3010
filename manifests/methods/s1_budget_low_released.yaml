kind: method
extends: s1_budget_high_released
name: S1-Low
parameters: {mode: 1024}
