"""Runs the workflow: in this process, or under Snakemake where that can run jobs side by side."""

import argparse
import os
from typing import NoReturn

from hrbench.cli.selection import add_retry_argument, add_selection_arguments, plan_from
from hrbench.errors import Exit
from hrbench.study.selection import Selection
from hrbench.workflow.execute import all_cores, execute, snakemake_command


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection_arguments(parser)
    add_workflow_arguments(parser)
    parser.add_argument(
        "--unlock", action="store_true", help="remove the lock that a killed Snakemake left, and run nothing"
    )
    parser.add_argument(
        "snakemake",
        nargs="*",
        metavar="-- ARGUMENT",
        help="run under Snakemake, with these arguments, such as -n",
    )


def add_workflow_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cores", default="all", type=_cores, metavar="N", help="the cores to use (default: all)"
    )
    add_retry_argument(parser)
    parser.add_argument("--no-doctor", action="store_true", help="start without checking the machine")
    parser.add_argument(
        "--verbose", action="store_true", help="print all that the jobs and Snakemake log, as it happens"
    )


def run(arguments: argparse.Namespace) -> int:
    plan = plan_from(arguments)
    if arguments.unlock:
        _become_snakemake(arguments, plan.selection, "--unlock")
    if arguments.snakemake or os.environ.get("SNAKEMAKE_PROFILE"):
        _become_snakemake(arguments, plan.selection)
    execute(plan, cores=arguments.cores, doctor=not arguments.no_doctor, verbose=arguments.verbose)
    from hrbench.cli.conclude import conclude

    # As under Snakemake, whose status says only whether all went well.
    return Exit.FAILED if conclude(plan.folder) else Exit.OK


def _cores(text: str) -> int:
    if text == "all":
        return all_cores()
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is neither `all` nor a whole number above 0")
    return int(text)


def _become_snakemake(arguments: argparse.Namespace, selection: Selection, *flags: str) -> NoReturn:
    words = [*arguments.snakemake, *flags]
    command = snakemake_command(selection, arguments.cores, words, doctor=not arguments.no_doctor)
    # Snakemake takes this process's place, and so gets its signals and gives its exit status.
    os.execv(command[0], command)
