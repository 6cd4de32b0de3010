# Snakemake reads this profile by itself, because it lies beside the Snakefile.

# A job that was killed has lost nothing, so it can always be run again.
rerun-incomplete: true
# One model's trouble should not stop the others' work.
keep-going: true
