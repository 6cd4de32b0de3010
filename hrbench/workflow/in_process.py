"""Runs a plan's jobs in this process, one after another. Jobs that only wait for a host run beside them."""

import asyncio
import gc
import logging
import os
import sys
import threading
import traceback
from contextlib import suppress

from hrbench.base.concurrency import interrupt
from hrbench.engines.devices import visible_gpus
from hrbench.errors import HRBenchError, from_system
from hrbench.jobs.graph import Job, Jobs
from hrbench.jobs.remaining import Remaining
from hrbench.workflow.dispatch import import_stage, run_job, title
from hrbench.workflow.events import package_log, running
from hrbench.workflow.resources import cores_here


def could_overlap(jobs: Jobs, cores: int) -> bool:
    """Whether two jobs that generate or train would fit the machine at once, which Snakemake can arrange."""
    remaining, gpus = Remaining(jobs), len(visible_gpus())
    unanswered = set(remaining.unanswered)
    busy = [*remaining.untrained, *(job for job in jobs.of("rollout") if unanswered.intersection(job.runs))]
    small = [job for job in busy if 0 < 2 * cores_here(job, cores, gpus) <= cores]
    return sum(not gpus or 2 * job.gpus <= gpus for job in small) > 1


def run_in_process(jobs: Jobs, cores: int) -> None:
    """Runs the jobs that are left. One that fails holds up only those that need it."""
    # The invocation has withdrawn every receipt that is outdated.
    gpus, left = len(visible_gpus()), [job for job in jobs if not job.receipt.exists()]
    # Import the stages now, while the code is still that which named the jobs.
    for job in left:
        import_stage(job.stage)
    waiting: dict[Job, threading.Thread] = {}
    unlogged: list[OSError] = []
    callers = os.environ.get("OMP_NUM_THREADS")
    try:
        # Sorting keeps each job after those that it needs, since a hosted job needs only data.
        for job in sorted(left, key=lambda job: (job.stage != "data", job.threads != 0)):
            for need in waiting.keys() & job.needs:
                waiting[need].join()
            if not all(need.receipt.exists() for need in job.needs):
                continue
            if job.threads == 0:
                waiting[job] = threading.Thread(target=_run_beside, args=[jobs, job, unlogged], daemon=True)
                waiting[job].start()
            else:
                threads = min(cores, cores_here(job, cores, gpus))
                # Snakemake sets this too, for torch and for any server that the job starts.
                os.environ["OMP_NUM_THREADS"] = str(threads)
                _run_logged(jobs, job, threads)
                _free_weights(job)
        for thread in waiting.values():
            thread.join()
        if unlogged:
            raise unlogged[0]
    finally:
        os.environ.pop("OMP_NUM_THREADS", None)
        os.environ.update({"OMP_NUM_THREADS": callers} if callers else {})
        for thread in waiting.values():
            interrupt(thread)


def _run_beside(jobs: Jobs, job: Job, unlogged: list[OSError]) -> None:
    """Runs a job in a thread. An error in writing its log is left for the main thread to raise."""
    try:
        with suppress(asyncio.CancelledError):
            _run_logged(jobs, job, 1)
    except OSError as error:
        unlogged.append(error)


def _run_logged(jobs: Jobs, job: Job, threads: int) -> None:
    job.log.parent.mkdir(parents=True, exist_ok=True)
    handler = logging.FileHandler(job.log, "w", encoding="utf-8")
    handler.setLevel(logging.INFO)
    # A full disk is reported once, when the log is closed, and not with a traceback for every line.
    handler.handleError = lambda record: None  # type: ignore[method-assign]
    handler.addFilter(lambda _: running.get() == title(job))
    package_log.addHandler(handler)
    try:
        run_job(jobs, job, threads)
    except (HRBenchError, OSError) as error:
        print(f"hrbench: {from_system(error) if isinstance(error, OSError) else error}", file=handler.stream)
    except Exception:
        traceback.print_exc(file=handler.stream)
    finally:
        package_log.removeHandler(handler)
        handler.close()


def _free_weights(job: Job) -> None:
    if job.model and (torch := sys.modules.get("torch")):
        gc.collect()
        torch.cuda.empty_cache()
