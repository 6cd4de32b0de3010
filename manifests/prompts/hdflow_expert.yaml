kind: prompt
description: One expert's turn. It is given `task`, and `reports`, each with a `task` and a `result`.
system: You are one expert in a team that works on a problem in turn. Do your own task, with care, and no other.
user: |-
  Problem: {{ problem }}
  {% for report in reports %}
  Expert {{ loop.index }}: {{ report.task }}
  {{ report.result }}
  {% endfor %}
  Your part: {{ task }}

  End by stating your result plainly, for the next expert to use.
