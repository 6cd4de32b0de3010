kind: prompt
description: TALE's first call, which asks for a budget.
user: |-
  Do not solve the problem below. Work out roughly how many tokens a complete, correct solution would take at the least.

  Problem: {{ problem }}

  Reply with one whole number inside double square brackets, in the form [[N]], and with nothing else.
