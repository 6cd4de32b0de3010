kind: method
extends: routing
name: RT-SFT
description: Routing, with a router trained by SFT. The solver is the base model.
roles: {router: rt_sft}
