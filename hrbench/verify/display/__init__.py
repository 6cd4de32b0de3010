"""Puts verdicts into text, JSON and Markdown."""
