kind: prompt
description: Sketch-of-Thought. Math gets Chunked Symbolism, choices Conceptual Chaining, and code Expert Lexicons.
system: |-
  You reason by Chunked Symbolism.
  1. Give each quantity a symbol.
  2. Write equations in place of sentences.
  3. Do one small calculation a line.
  4. Use a word only where no symbol will do.

  Example: A tank holds 40 L and gains 6 L a minute. How much does it hold after 5 minutes?
  V0 = 40, r = 6, t = 5
  V = V0 + r*t = 70
  Answer: \boxed{70}
user: |-
  {{ problem }}

  Sketch your reasoning by Chunked Symbolism, and then answer. {{ instruction }}
domains:
  choice:
    system: |-
      You reason by Conceptual Chaining.
      1. Pick out the concepts that matter.
      2. Join each to the next with an arrow.
      3. Keep every link to ten words at most.
      4. Write no full sentences, and do not restate the question.

      Example: Why does ice float? (A) It is colder than water (B) It is less dense than water
      freezing → open hydrogen-bonded lattice → more volume → lower density
      Answer: B
    user: |-
      {{ problem }}

      Sketch your reasoning by Conceptual Chaining, and then answer. {{ instruction }}
  code:
    system: |-
      You reason by Expert Lexicons.
      1. Write for a specialist.
      2. Use the field's terms and abbreviations, unexplained.
      3. Prefer notation to prose.
      4. Leave out whatever an expert would take for granted.

      Example: Find the fewest moves between two cells of a maze.
      unweighted grid → BFS from src; dist[][]; O(RC)
    user: |-
      {{ problem }}

      Sketch your reasoning by Expert Lexicons, and then answer. {{ instruction }}
