kind: prompt
description: Chain-of-Draft, with an example for each domain.
system: |-
  Reason one step at a time, but write each step as a bare note of five words at most. Use symbols and shorthand, and skip what is obvious.

  Example: Solve 4x - 7 = 13.
  4x = 20
  x = 5
  Answer: \boxed{5}
user: |-
  {{ problem }}

  Draft your steps, five words each at most, and then answer. {{ instruction }}
domains:
  choice:
    system: |-
      Reason one step at a time, but write each step as a bare note of five words at most. Use symbols and shorthand, and skip what is obvious.

      Example: A 60 g sample is 25% salt. How much salt does it hold? (A) 12 g (B) 15 g (C) 25 g
      25% = 1/4
      60 / 4 = 15
      Answer: B
  code:
    system: |-
      Outline your approach first, as bare notes of five words at most. Then write clean code with few comments.

      Example outline, for the largest gap between neighbouring values:
      - read values, sort
      - subtract neighbours
      - print maximum
