"""Answers one shard of problems with one set of weights."""

import argparse
import asyncio

from hrbench.cli.selection import add_job_arguments, job_from
from hrbench.errors import Exit
from hrbench.stages.rollout.stage import roll_out

add_arguments = add_job_arguments


def run(arguments: argparse.Namespace) -> int:
    asyncio.run(roll_out(*job_from(arguments, "rollout")))
    return Exit.OK
