"""Does one job of the workflow. Each stage's command is this one."""

import argparse

from hrbench.base.files import MADE_AGAIN
from hrbench.cli.selection import add_job_arguments, job_from
from hrbench.errors import Exit, InputError
from hrbench.jobs.receipts import damaged_file
from hrbench.workflow.dispatch import run_job
from hrbench.workflow.events import forward_events

add_arguments = add_job_arguments


def run(arguments: argparse.Namespace) -> int:
    forward_events()
    jobs, job = job_from(arguments, arguments.command)
    # A workflow has checked these files already.
    for need in [] if arguments.plan else job.needs:
        if need.receipt.exists() and (path := damaged_file(need)):
            raise InputError(f"{path}: is not as its job left it. {MADE_AGAIN}")
    run_job(jobs, job, arguments.threads)
    return Exit.OK
