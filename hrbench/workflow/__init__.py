"""What the Snakefile needs to run a plan's jobs: their resources, and their end when it is stopped."""
