kind: method
extends: routing
name: RT-GRPO
description: Routing, with a router trained by GRPO. The solver is the base model.
roles: {router: rt_grpo}
