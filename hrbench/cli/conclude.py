"""Prints a results folder's runs and verdicts, and fails the workflow if they or a run failed."""

import argparse
from pathlib import Path

from hrbench.errors import Exit
from hrbench.verify.display.terminal import print_runs, print_verdicts
from hrbench.verify.display.verdict_text import read_account


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)


def run(arguments: argparse.Namespace) -> Exit:
    account = read_account(arguments.folder)
    print_runs(account.runs)
    print_verdicts(account, brief=True)
    return account.status if account.applies else Exit.OK
