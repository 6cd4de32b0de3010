"""Runs the workflow: in this process, or under Snakemake where that can run jobs side by side."""

import argparse
import os
from typing import NoReturn

from hrbench.cli.selection import add_retry_argument, add_selection_arguments, plan_from
from hrbench.errors import Exit, InputError
from hrbench.jobs.graph import STAGES
from hrbench.settle.long_shots import warn_of_long_shots
from hrbench.study.selection import Selection
from hrbench.workflow.execute import execute, read_cores, snakemake_command

RULES = (*STAGES, "tables", "report", "all")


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
    if arguments.snakemake and not _is_for_snakemake(word := arguments.snakemake[0]):
        raise InputError(
            f"'{word}' belongs to no flag. Separate names with commas and no spaces, "
            "as in --methods no_think,routing."
        )
    plan = plan_from(arguments)
    if arguments.unlock:
        _become_snakemake(arguments, plan.selection, "--unlock")
    if arguments.snakemake or os.environ.get("SNAKEMAKE_PROFILE"):
        _become_snakemake(arguments, plan.selection)
    warn_of_long_shots(plan)
    execute(plan, cores=arguments.cores, verbose=arguments.verbose)
    from hrbench.cli.conclude import conclude

    # As under Snakemake, whose status says only whether all went well.
    return Exit.FAILED if conclude(plan.folder) else Exit.OK


def _cores(text: str) -> int:
    try:
        return read_cores(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _is_for_snakemake(word: str) -> bool:
    """True for an option, a rule or a file to make. argparse does not say what came after `--`."""
    return word.startswith("-") or word in RULES or ("/" in word and ".py:" not in word)


def _become_snakemake(arguments: argparse.Namespace, selection: Selection, *flags: str) -> NoReturn:
    words = [*arguments.snakemake, *flags]
    command = snakemake_command(selection.config(), arguments.cores, words)
    # Snakemake takes this process's place, and so gets its signals and gives its exit status.
    os.execv(command[0], command)
