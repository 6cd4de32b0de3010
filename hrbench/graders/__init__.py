"""Graders: from a problem and an output to a verdict with its reason."""
