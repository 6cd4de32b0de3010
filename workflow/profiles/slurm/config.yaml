# snakemake --profile workflow/profiles/slurm --config shards=8
# docs/clusters.md shows how to name your partitions and account.
executor: slurm
jobs: 64
# A job that met its time limit or was preempted goes on from the store.
retries: 2
# A receipt that one node wrote can take this long to show on another.
latency-wait: 120
default-resources:
  # Otherwise the plugin asks for a task on each GPU. One task drives them all.
  tasks_per_gpu: 0
  # The store is on the shared file system, and the rules state their own memory.
  disk_mb: 0
