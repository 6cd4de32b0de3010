"""`hrbench report`: writes a results folder's verdicts, tables and HTML report. Any verdict is a success."""

import argparse
from pathlib import Path

from hrbench.errors import Exit
from hrbench.report.writing import write_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a results folder")


def run(arguments: argparse.Namespace) -> Exit:
    write_report(arguments.folder)
    return Exit.OK
