kind: dataset
name: AIME 2025
description: Both papers of the 2025 American Invitational Mathematics Examination (Mathematical Association of America).
domain: math
rows: 30
hub: {repo: math-ai/aime25, files: test.jsonl}
# The hub's file is damaged in six problems, numbered here from 0. No answer changes.
errata:
  # 18 and 27 have a form feed for the start of \frac, and 19 a tab for that of \triangle.
  - {old: "\x0crac{", new: '\frac{'}
  - {old: "\x09riangle DEF", new: '\triangle DEF'}
  # Without its domain, the function of 29 has no minimum.
  - {old: '(x-k)}{x}.\]There', new: '(x-k)}{x}\]for $x > 0$. There'}
  - {old: a minimum at exactly two real values, new: a minimum at exactly two positive real values}
  # A line break has lost a backslash in 7 and in 10.
  - {old: '= 5 \ &|z', new: '= 5 \\ &|z'}
  - {old: 'x < 1 \ 2 - x', new: 'x < 1 \\ 2 - x'}
