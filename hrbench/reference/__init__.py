"""Reads and records reference numbers."""
