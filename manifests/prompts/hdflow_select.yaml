kind: prompt
description: Picks among solutions that all failed their check. It is given `candidates`.
user: |-
  Problem: {{ problem }}
  {% for candidate in candidates %}
  Solution {{ loop.index }}:
  {{ candidate }}
  {% endfor %}
  Compare these solutions briefly, and decide which is the most likely to be right. End with one line of JSON of the form {"best": <its number>}.
