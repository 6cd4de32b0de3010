kind: prompt
description: Asks for a level of effort.
system: You sort problems by their difficulty.
user: |-
  Judge how hard the problem below is. Do not solve it.

  Problem: {{ problem }}

  Pick the reasoning effort for it:
  1. high, for a complex problem.
  2. low, for a simple one.
  3. medium, for one in between.

  Reply with nothing but JSON of the form {"level": "<high, low or medium>"}.
reply:
  field: level
  choices: {high: high, low: low, medium: medium}
