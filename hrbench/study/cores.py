"""How many cores a job gets, so that on one machine every GPU can be busy at once."""

from hrbench.study.jobs import Job

CLUSTER_CORES = 8


def cores_here(job: Job, cores: int, gpus: int) -> int:
    if job.threads is not None:
        return job.threads
    return max(1, cores * job.gpus // gpus) if 0 < job.gpus < gpus else cores


def cores_on_cluster(job: Job) -> int:
    """A scheduler gives no job less than one."""
    return CLUSTER_CORES * max(1, job.gpus) if job.threads is None else max(1, job.threads)
