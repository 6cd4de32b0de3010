"""Holds reference numbers against each other."""
