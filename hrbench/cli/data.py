"""Loads and checks one dataset."""

import argparse

from hrbench.cli.selection import add_job_arguments, job_from
from hrbench.errors import Exit
from hrbench.stages.data import prepare

add_arguments = add_job_arguments


def run(arguments: argparse.Namespace) -> int:
    prepare(*job_from(arguments, "data"))
    return Exit.OK
