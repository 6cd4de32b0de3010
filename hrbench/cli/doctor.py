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
    parser.add_argument(
        "--probe",
        action="store_true",
        help="send each selected host, the judge and engine.url too, one small paid request in each mode",
    )


def run(arguments: argparse.Namespace) -> int:
    plan = plan_from(arguments)
    lacks = examine(Jobs(plan), cluster=arguments.cluster)
    if arguments.probe:
        from hrbench.doctor.probe import probe_hosts  # The client takes a second to import.

        lines, faults = probe_hosts(plan)
        if not (lines or faults):
            lines = ["The selection has no host to probe."]
        if lines:
            print(*lines, sep="\n", end="\n\n")
        lacks += faults
    print(describe_lacks(plan, lacks))
    return Exit.BAD_INPUT if any(lack.blocks for lack in lacks) else Exit.OK
