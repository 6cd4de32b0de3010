"""Runs a plan to its tables and report: in this process, or under Snakemake where jobs fit side by side."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing

from hrbench.base.paths import SNAKEFILE
from hrbench.errors import RunError
from hrbench.jobs.graph import Job, Jobs
from hrbench.study.plan import Plan
from hrbench.study.selection import Selection
from hrbench.workflow.in_process import could_overlap, run_in_process
from hrbench.workflow.invocation import Invocation


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def execute(plan: Plan, *, cores: int | None = None, doctor: bool = True) -> None:
    """A run that fails is recorded in the results. A job that fails leaves none, and is an error."""
    jobs, cores = Jobs(plan), cores or all_cores()
    with closing(Invocation(jobs)) as invocation:
        invocation.open()
        invocation.start(doctor=doctor)
        if plan.selection.functions or not could_overlap(jobs, cores):
            run_in_process(jobs, cores)
        else:
            invocation.close()
            # On one machine the results folder's lock is enough, and a kill does not leave that behind.
            subprocess.run(snakemake_command(plan.selection, cores, ["report", "--nolock"], doctor=False))
    if not jobs.report.receipt.exists():
        logs = (str(job.log) for job in jobs if _failed(job))
        raise RunError(f"a job failed, so there are no new tables or verdicts. See {', '.join(logs)}.")


def snakemake_command(selection: Selection, cores: int, flags: Sequence[str], *, doctor: bool) -> list[str]:
    # As lists, since Snakemake would read a bare value such as 1e3 as a number.
    config = [
        f"{name}={json.dumps(values, ensure_ascii=False)}" for name, values in selection.config().items()
    ]
    config += [] if doctor else ["doctor=false"]
    config += ["retry_failed=true"] if selection.retry_failed else []
    options = [*flags, f"--snakefile={SNAKEFILE}", f"--cores={cores}", "--config", *config]
    return [sys.executable, "-P", "-m", "snakemake", *options]


def _failed(job: Job) -> bool:
    return not job.receipt.exists() and all(need.receipt.exists() for need in job.needs)
