"""A plan's graph of jobs, their receipts, and the work that remains."""
