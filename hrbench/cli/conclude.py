"""Prints a results folder's verdicts, and fails the workflow if they or a run failed."""

import argparse
from pathlib import Path

from hrbench.verify.terminal import conclude


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)


def run(arguments: argparse.Namespace) -> int:
    return conclude(arguments.folder)
