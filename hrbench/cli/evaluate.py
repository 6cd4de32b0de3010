"""Grades the answers on one dataset."""

import argparse
import asyncio

from hrbench.cli.selection import add_job_arguments, job_from
from hrbench.errors import Exit
from hrbench.stages.evaluate.stage import evaluate

add_arguments = add_job_arguments


def run(arguments: argparse.Namespace) -> int:
    asyncio.run(evaluate(*job_from(arguments, "evaluate"), arguments.threads))
    return Exit.OK
