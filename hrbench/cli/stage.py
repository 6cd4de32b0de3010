"""Does one job of the workflow. Each stage's command is this one."""

import argparse

from hrbench.cli.selection import add_job_arguments, job_from
from hrbench.errors import Exit
from hrbench.workflow.dispatch import run_job
from hrbench.workflow.events import forward_events

add_arguments = add_job_arguments


def run(arguments: argparse.Namespace) -> int:
    forward_events()
    run_job(*job_from(arguments, arguments.command), arguments.threads)
    return Exit.OK
