"""Engines, which turn a request into a generation."""
