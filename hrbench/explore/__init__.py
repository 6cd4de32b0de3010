"""Reads finished results: shows their answers, and compares their runs."""
