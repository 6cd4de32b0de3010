kind: prompt
description: Turns the experts' work into an answer. It is given `reports`, each with a `task` and a `result`.
user: |-
  Problem: {{ problem }}

  A team of experts has worked on it.
  {% for report in reports %}
  Expert {{ loop.index }}: {{ report.task }}
  {{ report.result }}
  {% endfor %}
  Review their work, mend any mistake, and write out the solution. {{ instruction }}
