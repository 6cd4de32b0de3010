"""Reads which option a reply chooses."""
