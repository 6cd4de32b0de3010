kind: prompt
extends: router
description: Asks for a thinking mode, with a budget of 512 on offer too.
user: |-
  Judge how hard the problem below is. Do not solve it.

  Problem: {{ problem }}

  Pick the way to solve it:
  1. Full thinking, for a complex problem.
  2. No thinking, for a simple one.
  3. Thinking within a budget, for one in between.

  Reply with nothing but JSON of the form {"mode": "<1, 2 or 3>", "budget": <budget>}. The budget is null for modes 1 and 2, and 512, 1024, 2048 or 4096 for mode 3.
reply:
  budgets: [512, 1024, 2048, 4096]
