"""Prints a results folder's runs and verdicts, and fails the workflow if they or a run failed."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from hrbench.errors import Exit
from hrbench.verify.display.terminal import literal, print_runs, print_verdicts
from hrbench.verify.display.verdict_text import NOT_SCORED, read_verdict_text
from hrbench.workflow.failed_runs import failed_runs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)


def run(arguments: argparse.Namespace) -> Exit:
    return conclude(arguments.folder)


def conclude(folder: Path) -> Exit:
    verdict_text, failures = read_verdict_text(folder), failed_runs(folder)
    print_runs(verdict_text.runs)
    gaps = [line for line in verdict_text.gaps if " failed: " not in line]
    is_checked = verdict_text.numbers or verdict_text.claims
    summary = [line for line in verdict_text.summary if is_checked or line.endswith(NOT_SCORED)]
    print_verdicts(replace(verdict_text, gaps=gaps, summary=summary), brief=True)
    print(f"The report: {folder / 'report.html'}", flush=True)
    if failures:
        print(f"hrbench: {literal(str(failures))}", file=sys.stderr)
    return verdict_text.status if verdict_text.applies else Exit.OK
