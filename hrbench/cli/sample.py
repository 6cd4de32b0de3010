"""Answers and grades one shard of training problems."""

import argparse
import asyncio

from hrbench.cli.selection import add_job_arguments, job_from
from hrbench.errors import Exit
from hrbench.stages.train.sampling import sample

add_arguments = add_job_arguments


def run(arguments: argparse.Namespace) -> int:
    asyncio.run(sample(*job_from(arguments, "sample"), arguments.threads))
    return Exit.OK
