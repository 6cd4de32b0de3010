"""Samples, the bootstrap, noise and significance."""
