"""Prints a results folder's runs and verdicts, and fails the workflow if they or a run failed."""

import argparse
from pathlib import Path

from hrbench.errors import Exit
from hrbench.verify.display.terminal import print_runs, print_verdicts
from hrbench.verify.display.verdict_text import read_verdict_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)


def run(arguments: argparse.Namespace) -> Exit:
    return conclude(arguments.folder)


def conclude(folder: Path) -> Exit:
    verdict_text = read_verdict_text(folder)
    print_runs(verdict_text.runs)
    print_verdicts(verdict_text, brief=True)
    return verdict_text.status if verdict_text.applies else Exit.OK
