"""What differs between math, choice and code problems, and the grader that follows it."""
