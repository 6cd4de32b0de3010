"""An independent reproducibility package for HRBench (arXiv 2605.28398)."""
