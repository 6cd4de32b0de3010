kind: prompt
description: TALE's second call. It is given `budget`.
user: |-
  {{ problem }}

  Reason one step at a time, and spend fewer than {{ budget }} tokens. {{ instruction }}
