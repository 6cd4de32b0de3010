"""Runs the workflow that is installed with the package."""

import argparse
import json
import os
import sys

from hrbench.base.paths import SNAKEFILE
from hrbench.cli.selection import add_selection_arguments, plan_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection_arguments(parser)
    parser.add_argument("--cores", default="all", metavar="N", help="the cores to use (default: all)")
    parser.add_argument("--no-doctor", action="store_true", help="start without checking the machine")
    parser.add_argument(
        "--unlock", action="store_true", help="remove the lock that a killed workflow left, and run nothing"
    )
    parser.add_argument(
        "snakemake", nargs="*", metavar="-- ARGUMENT", help="more arguments for Snakemake, such as -n"
    )


def run(arguments: argparse.Namespace) -> int:
    # As lists, since Snakemake would read a bare value such as 1e3 as a number.
    config = [
        f"{name}={json.dumps(values, ensure_ascii=False)}"
        for name, values in plan_from(arguments).selection.config().items()
    ]
    config += ["doctor=false"] if arguments.no_doctor else []
    command = [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        *arguments.snakemake,
        *(["--unlock"] if arguments.unlock else []),
        f"--snakefile={SNAKEFILE}",
        f"--cores={arguments.cores}",
    ]
    # Snakemake takes this process's place, and so gets its signals and gives its exit status.
    os.execv(sys.executable, [*command, "--config", *config])
