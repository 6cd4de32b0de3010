"""Prices claims, and generates for one only until it has a verdict."""
