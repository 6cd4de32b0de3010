"""Says what this machine lacks for the work that is left of a selection."""

import argparse

from hrbench.cli.selection import add_selection_arguments, plan_from
from hrbench.doctor.checks import describe_lacks, examine
from hrbench.errors import Exit
from hrbench.jobs.graph import Jobs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection_arguments(parser)
    parser.add_argument(
        "--cluster",
        action="store_true",
        help="the jobs run elsewhere: ask this machine for no GPU or sandbox",
    )


def run(arguments: argparse.Namespace) -> int:
    plan = plan_from(arguments)
    lacks = examine(Jobs(plan), cluster=arguments.cluster)
    print(describe_lacks(plan, lacks))
    return Exit.BAD_INPUT if any(lack.blocks for lack in lacks) else Exit.OK
