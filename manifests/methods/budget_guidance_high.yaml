kind: method
extends: budget_guidance_medium
name: Budget Guidance-High
parameters: {stated_budget: 2048}
