"""Finds a program in an answer, and runs its tests in a sandbox."""
