kind: method
name: Second Opinion
description: Thinks only if a direct answer and a short draft disagree.
family: speculation
strategy: ../second_opinion.py:second_opinion
prompts: {draft_prompt: short_draft}
parameters: {fallback: think}
