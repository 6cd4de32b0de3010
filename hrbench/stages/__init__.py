"""The work of a job: one module or package for each stage."""
