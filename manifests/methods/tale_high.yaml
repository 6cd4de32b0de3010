kind: method
extends: tale_medium
name: TALE-High
parameters: {stated_budget: 1500}
