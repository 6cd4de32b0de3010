"""Plots as shapes, written as SVG and PDF in less time than a plotting library takes to load."""
