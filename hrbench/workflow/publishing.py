"""Writes the tables of the runs that are finished, while a workflow has others still to generate.

A thread watches the receipts, and so serves both executors, and the jobs of a cluster.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hrbench.errors import HRBenchError
from hrbench.jobs.graph import Job, Jobs
from hrbench.results.study_json import check_format
from hrbench.results.writing import Contents, write_results
from hrbench.stages.tables.stage import compose

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LOOKS = 0.5
REST = 10
"""A writing is followed by a rest this many times as long, so its share of the time cannot grow."""


class _NotNow(Exception):
    pass


@contextmanager
def publishing(jobs: Jobs) -> Iterator[None]:
    folder, grading, closed = jobs.plan.folder, jobs.of("evaluate"), threading.Event()
    earlier = check_format(folder).get("checksums") or ()
    # Results that still hold are never withdrawn, and the store soon gives them again. Stale ones make way.
    awaited = {
        job
        for job in grading
        if any("/".join(run.cell) in earlier and jobs.records.answered(run) for run in job.runs)
    }
    graded: list[Job] = []
    written: list[Job] = []

    def contents(draft: Path) -> Contents:
        if all(job.receipt.exists() for job in grading):
            raise _NotNow  # The tables' own job writes them all, and may have done so already.
        for receipt in folder.glob("work/tables@*/receipt.json"):
            receipt.unlink()
        return compose(jobs, graded, written, draft)

    def publish() -> None:
        if graded != (now := [job for job in grading if job.receipt.exists()]) and awaited.issubset(now):
            graded[:] = now
            try:
                write_results(folder, contents)
                written[:] = now
            except _NotNow:
                pass
            except (HRBenchError, OSError) as error:
                log.warning("The tables of the finished runs could not be written: %s", error)

    def watch() -> None:
        rest = 0.0
        while not closed.wait(max(SECONDS_BETWEEN_LOOKS, rest)):
            start = time.monotonic()
            if not all(job.receipt.exists() for job in jobs.of("rollout")):
                publish()
            rest = REST * (time.monotonic() - start)

    (thread := threading.Thread(target=watch, daemon=True)).start()
    yield
    closed.set()
    thread.join()
    publish()  # A job that failed or was stopped may have held up the tables.
