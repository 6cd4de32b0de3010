# In the checkout: `conda env create -f environment.yml`, then `conda activate hrbench`.
name: hrbench
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  # The sandbox for generated code. It exists for Linux alone, so delete this line elsewhere.
  - bubblewrap
  # Snakemake is not on conda-forge, so the packages come from PyPI, at the locked versions.
  - pip:
      - --constraint requirements.lock
      - --editable .[local]
