kind: prompt
description: How to give the answer. Other prompts use it as `instruction`.
user: Give your final answer inside \boxed{}.
domains:
  choice:
    user: If the question has options, answer with the letter of the right one. If not, answer briefly.
  code:
    user: >-
      Reply with one Python program in a ```python block, and add no tests or examples. Unless the problem
      asks for a function, the program reads standard input and writes standard output.
