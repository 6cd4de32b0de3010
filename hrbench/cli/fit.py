"""The trainer's own process, which a `train` job starts."""

import argparse

from hrbench.cli.selection import add_job_arguments, job_from
from hrbench.stages.train.stage import open_inputs
from hrbench.stages.train.worker import work

add_arguments = add_job_arguments


def run(arguments: argparse.Namespace) -> int:
    jobs, job = job_from(arguments, "train")
    return work(open_inputs(jobs.plan, job))
