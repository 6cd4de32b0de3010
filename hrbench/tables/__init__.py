"""The tables of a results folder: one row a problem, one row a run, and the study that they describe."""
