"""An independent reproducibility package for HRBench (arXiv 2605.28398).

The public Python interface is `hrbench.api`. Every other module may change between releases.
"""
