"""Writes results as one file for a reviewer."""
