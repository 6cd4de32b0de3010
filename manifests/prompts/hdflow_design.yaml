kind: prompt
description: Asks for a workflow of experts. It is given `reflection` and `max_experts`.
user: |-
  Problem: {{ problem }}

  An analysis of it:
  {{ reflection }}

  Put together a team of at most {{ max_experts }} experts who will solve the problem by working in turn. Each sees the problem and the results of those before, and none can run code. Do not do their work. Write one line for each, in this form, and nothing else:
  Expert 1: <speciality>. <The task, and the result to hand on.>
