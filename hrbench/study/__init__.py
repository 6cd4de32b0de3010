"""Turns manifests and a selection into runs."""
