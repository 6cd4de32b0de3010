"""The order in which either executor starts jobs, and the cores and memory that each asks for."""

import math
from functools import cache

from hrbench.jobs.graph import Job, Jobs
from hrbench.jobs.remaining import Remaining
from hrbench.study.footprint import Footprint
from hrbench.study.study import Study

CLUSTER_CORES = 8
WAITING_GB = 4
SERVING_GB = 64
TRAINING_GB = 32
"""Host memory in GB. Serving and training get it for each GPU, and a training more if it needs it."""


def in_order(jobs: Jobs) -> list[Job]:
    """Grading first and training last. Within each, what the claims need, and then the cheapest."""
    if len({job.runs for job in jobs.of("rollout") if not job.receipt.exists()}) < 2:
        return sorted(jobs, key=lambda job: bool(job.model))
    from hrbench.jobs.estimate import Estimator  # It brings pandas.

    loads = cache(Estimator(Remaining(jobs)).loads)

    def rank(job: Job) -> tuple[float, ...]:
        if not job.model:
            return (0,)
        trained = {(training.model, training.method) for training in job.trainings}
        runs = job.runs or tuple(run for run in jobs.plan.runs if run.key[:2] in trained)
        # A trained model answers before the next is trained.
        step = 1 + bool(job.needed("train")) if job.stage == "rollout" else 3
        (load,) = loads(runs)
        # What the store has already takes minutes, and waits for no other run.
        return (
            step * (load.tokens != 0),
            not any(map(jobs.plan.urgency_of, runs)),
            load.gpu_hours or 0,
            load.tokens or 0,
        )

    return sorted(jobs, key=rank)


def cores_here(job: Job, cores: int, gpus: int) -> int:
    """A job's cores on this machine: a share that lets every GPU be busy at once."""
    if job.threads is not None:
        return job.threads
    # Grading that asked for all the cores would wait for the end of every rollout.
    share = 1 if job.stage == "evaluate" else job.gpus
    return max(1, cores * share // gpus) if 0 < share < gpus else cores


def cores_on_cluster(job: Job) -> int:
    """A job's cores on a cluster, whose scheduler gives no job less than one."""
    return CLUSTER_CORES * max(1, job.gpus) if job.threads is None else max(1, job.threads)


def memory_mb(study: Study, job: Job) -> int:
    if job.stage == "train" and (recipe := study.recipes[job.trainings[0].recipe]).trains_weights:
        needed = Footprint(study.models[job.model], recipe).host_gb
        return 1000 * max(math.ceil(needed), TRAINING_GB * recipe.processes, SERVING_GB)
    return 1000 * (WAITING_GB if job.threads == 0 else SERVING_GB * max(1, job.gpus))
