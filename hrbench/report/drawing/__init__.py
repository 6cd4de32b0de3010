"""Lays out a plot, so that every point has a clear label. ReportLab writes its files."""
