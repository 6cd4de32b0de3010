"""Runs the workflow: in this process, or under Snakemake where that can run jobs side by side."""

import argparse
import json
import os
import sys
from contextlib import closing
from typing import NoReturn

from hrbench.base.paths import SNAKEFILE
from hrbench.cli.selection import add_retry_argument, add_selection_arguments, plan_from
from hrbench.errors import Exit
from hrbench.jobs.graph import Jobs
from hrbench.study.selection import Selection
from hrbench.workflow.in_process import could_overlap, run_in_process
from hrbench.workflow.invocation import Invocation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection_arguments(parser)
    parser.add_argument(
        "--cores", default="all", type=_cores, metavar="N", help="the cores to use (default: all)"
    )
    add_retry_argument(parser)
    parser.add_argument("--no-doctor", action="store_true", help="start without checking the machine")
    parser.add_argument(
        "--unlock", action="store_true", help="remove the lock that a killed Snakemake left, and run nothing"
    )
    parser.add_argument(
        "snakemake",
        nargs="*",
        metavar="-- ARGUMENT",
        help="run under Snakemake, with these arguments, such as -n",
    )


def run(arguments: argparse.Namespace) -> int:
    jobs = Jobs(plan_from(arguments))
    plan = jobs.plan
    if arguments.unlock:
        _become_snakemake(arguments, plan.selection, "--unlock")
    if arguments.snakemake or os.environ.get("SNAKEMAKE_PROFILE"):
        _become_snakemake(arguments, plan.selection)
    if could_overlap(jobs, arguments.cores):
        # On one machine the results folder's lock is enough, and a kill does not leave that behind.
        _become_snakemake(arguments, plan.selection, "--nolock")
    with closing(Invocation(jobs)) as invocation:
        invocation.open()
        invocation.start(doctor=not arguments.no_doctor)
        run_in_process(jobs, arguments.cores)
        from hrbench.cli.conclude import conclude

        # As under Snakemake, whose status says only whether all went well.
        return Exit.FAILED if conclude(plan.folder) else Exit.OK


def _cores(text: str) -> int:
    if text == "all":
        return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is neither `all` nor a whole number above 0")
    return int(text)


def _become_snakemake(arguments: argparse.Namespace, selection: Selection, *flags: str) -> NoReturn:
    # As lists, since Snakemake would read a bare value such as 1e3 as a number.
    config = [
        f"{name}={json.dumps(values, ensure_ascii=False)}" for name, values in selection.config().items()
    ]
    config += ["doctor=false"] if arguments.no_doctor else []
    config += ["retry_failed=true"] if selection.retry_failed else []
    command = [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        *arguments.snakemake,
        *flags,
        f"--snakefile={SNAKEFILE}",
        f"--cores={arguments.cores}",
    ]
    # Snakemake takes this process's place, and so gets its signals and gives its exit status.
    os.execv(sys.executable, [*command, "--config", *config])
