"""Writes a selection's per-problem and per-run tables."""

import argparse

from hrbench.cli.selection import add_selection_arguments, plan_from
from hrbench.errors import Exit
from hrbench.jobs.graph import Jobs
from hrbench.stages.tables.stage import write_tables

add_arguments = add_selection_arguments


def run(arguments: argparse.Namespace) -> int:
    write_tables(Jobs(plan_from(arguments)))
    return Exit.OK
