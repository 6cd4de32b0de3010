kind: method
extends: routing
name: RT-DPO
description: Routing, with a router trained by DPO. The solver is the base model.
roles: {router: rt_dpo}
