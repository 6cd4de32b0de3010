"""Reads a math answer, and compares it with the gold one."""
