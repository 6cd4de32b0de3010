kind: prompt
description: Asks whether an answer is right. It is given `answer`.
system: You check solutions for mistakes.
user: |-
  Problem: {{ problem }}

  Proposed solution:
  {{ answer }}

  Go through the solution briefly, and test its result against every condition of the problem. End with one line of JSON: {"correct": true} if the result is right, and {"correct": false} if it is wrong or missing.
