kind: method
name: Routing
description: A short call without thinking picks the mode in which the model then solves.
family: routing
strategy: hrbench.strategies.routing:route
roles: {router: base, solver: base}
prompts: {router_prompt: router, solver_prompt: routed_solve}
parameters: {router_tokens: 256, default_budget: 4096}
