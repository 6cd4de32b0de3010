"""Grades the replies of someone's results again."""
