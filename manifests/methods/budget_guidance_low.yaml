kind: method
extends: budget_guidance_medium
name: Budget Guidance-Low
parameters: {stated_budget: 128}
