kind: training
extends: rt_grpo
description: Trains the router to think only where that is worth its price.
reward: ../priced.py:priced
parameters: {price: 2}
