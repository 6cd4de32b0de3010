"""The report of a results folder: one HTML file, and its tables as CSV and LaTeX."""
