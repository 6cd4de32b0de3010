"""Runs a plan's jobs, in this process or for the Snakefile."""
