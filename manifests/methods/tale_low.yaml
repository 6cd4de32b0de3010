kind: method
extends: tale_medium
name: TALE-Low
parameters: {stated_budget: 100}
