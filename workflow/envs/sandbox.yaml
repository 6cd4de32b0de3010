# What `--sdm conda` gives the jobs: the one program that pip cannot install.
# Their Python is Snakemake's own, which has to import hrbench to read the Snakefile at all.
channels: [conda-forge]
dependencies:
  - bubblewrap
