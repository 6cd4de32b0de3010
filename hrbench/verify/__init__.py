"""Holds results against reference numbers and claims, and reference numbers against each other."""
