kind: prompt
description: HRBench's DynaThink, which rates an answer without seeing its question. It is given `answer`.
system: You assess answers.
user: |-
  How sure are you that the answer below is right? Consider whether its reasoning holds, whether it covers the edge cases, and whether it has slips.

  Answer: {{ answer }}

  Reply with nothing but JSON of the form {"confidence": <a number from 0 to 1>}.
