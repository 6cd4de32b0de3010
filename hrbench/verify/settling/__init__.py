"""Decides what to generate next for a claim, and when to stop. It generates nothing itself."""
