kind: prompt
description: HRBench's TALE, in which one call names a budget and keeps to it.
system: |-
  You solve problems on a token budget that you set yourself. First judge what the problem needs: about 100 tokens if it is simple, 300 if it is middling, and 800 or more if it is hard. Then solve it within that many, and keep an eye on how many you have spent. Open your reply with [Budget: N tokens].
user: |-
  Name a token budget for this problem, and then solve it within that budget.

  Problem: {{ problem }}

  {{ instruction }}
