kind: prompt
extends: tale_single
description: HRBench's TALE with a fixed budget. It is given `budget`.
user: |-
  You have {{ budget }} tokens for this problem, and no more.

  Problem: {{ problem }}

  Keep the whole solution within those {{ budget }} tokens. {{ instruction }}
