kind: prompt
description: Asks for a thinking mode.
system: You sort problems by their difficulty.
user: |-
  Judge how hard the problem below is. Do not solve it.

  Problem: {{ problem }}

  Pick the way to solve it:
  1. Full thinking, for a complex problem.
  2. No thinking, for a simple one.
  3. Thinking within a budget, for one in between.

  Reply with nothing but JSON of the form {"mode": "<1, 2 or 3>", "budget": <budget>}. The budget is null for modes 1 and 2, and 1024, 2048 or 4096 for mode 3.
reply:
  field: mode
  choices: {"1": think, "2": no_think, "3": budget}
  budgets: [1024, 2048, 4096]
