kind: prompt
description: The problem and the answer's format, with no system message. A call that names no prompt uses it.
user: |-
  {{ problem }}

  {{ instruction }}
