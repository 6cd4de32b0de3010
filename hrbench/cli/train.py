"""Trains one recipe, unless its checkpoint is in the store."""

import argparse

from hrbench.cli.selection import add_job_arguments, job_from
from hrbench.errors import Exit
from hrbench.stages.train.stage import train

add_arguments = add_job_arguments


def run(arguments: argparse.Namespace) -> int:
    train(*job_from(arguments, "train"), arguments.threads)
    return Exit.OK
