"""The `evaluate` stage: answers are graded and charged."""
