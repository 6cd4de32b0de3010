"""Samples, intervals, noise and significance."""
