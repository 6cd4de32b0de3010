kind: prompt
description: Shortens an easy unit of a trace, for ADR's first stage.
user: |-
  Below are some steps from a longer solution. Rewrite them in as few words as you can. Keep every result that they reach, add nothing, and reply with the rewritten steps alone.

  {{ steps }}
