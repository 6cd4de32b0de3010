kind: prompt
description: Asks the LLM judge whether a response reaches the reference answer.
system: You mark answers against a reference. You do not solve the problem yourself.
user: |-
  Decide whether the response reaches the reference answer. A form that is mathematically equivalent counts.

  [Problem]
  {{ problem }}

  [Reference answer]
  {{ reference }}

  [Response]
  {{ response }}

  Reply with nothing but JSON: {"correct": true} or {"correct": false}.
