kind: dataset
name: AIME 2025
description: Both papers of the 2025 American Invitational Mathematics Examination (Mathematical Association of America).
domain: math
rows: 30
hub: {repo: math-ai/aime25, files: test.jsonl}
