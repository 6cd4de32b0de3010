kind: prompt
description: The first step of an HDFlow workflow.
user: |-
  Problem: {{ problem }}

  Do not solve this yet. Say in your own words what is given and what is wanted, note the constraints and the likely pitfalls, and break the problem into smaller tasks.
