"""Keeps every finished generation, grade and checkpoint, and shares them among all studies."""
