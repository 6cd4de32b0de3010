kind: prompt
description: States a thinking budget. It is given `budget`.
system: |-
  Each problem comes with a budget of thinking tokens, which you must keep to. Fit your reasoning to it:
  - A small budget: go straight to the answer.
  - A medium one: take only the steps that matter.
  - A large one: reason in full.
user: |-
  **Thinking budget: {{ budget }} tokens**

  Your reasoning may take at most {{ budget }} tokens.

  Problem: {{ problem }}

  Remember to stay within the budget. {{ instruction }}
