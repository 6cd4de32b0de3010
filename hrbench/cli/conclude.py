"""Prints a results folder's runs and verdicts, and fails the workflow if they or a run failed."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from hrbench.base.files import MADE_AGAIN, read_json
from hrbench.base.paths import PLAN_FILE
from hrbench.errors import Exit
from hrbench.text.blocks import Note
from hrbench.text.terminal import write
from hrbench.verify.display.terminal import run_tables, verdict_blocks
from hrbench.verify.display.verdict_text import SUMMARY, read_verdict_text
from hrbench.workflow.failed_runs import failed_runs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)


def run(arguments: argparse.Namespace) -> Exit:
    return conclude(arguments.folder)


def conclude(folder: Path) -> Exit:
    text, failures = read_verdict_text(folder), failed_runs(folder)
    # A failed run is given last, with its remedy. Without verdicts there is nothing to sum up.
    left_out = {"failed_run", *(() if text.numbers or text.claims else SUMMARY)} - {"failed_problems"}
    text = replace(text, notes=[note for note in text.notes if note.kind not in left_out])
    *blocks, headline = verdict_blocks(text, brief=True)
    # Where there was nothing to verify, the recommendation is the outcome.
    blocks += [headline] if text.applies or not text.recommended else []
    advice = [block for sentence in text.recommended for block in ("", Note(sentence, "outcome"))]
    # A folder that was imported or copied has no invocation to count the tokens of.
    if text.charged is not None and (folder / PLAN_FILE).exists():
        blocks.append(_token_count(folder, text.charged))
    write(*run_tables(text.runs), *blocks, f"The report: {folder / 'report.html'}", *advice)
    if failures:
        print(f"hrbench: {failures}", file=sys.stderr)
    return text.status if text.applies else Exit.OK


def _token_count(folder: Path, charged: float) -> str:
    """How many tokens the runs are charged, and how many the latest invocation had to generate."""
    # Either executor writes the plan before its first job, so an older receipt is another invocation's.
    began = (folder / PLAN_FILE).stat().st_mtime_ns

    def generated(stage: str) -> int:
        receipts = (
            each for each in folder.glob(f"work/{stage}/*/receipt.json") if each.stat().st_mtime_ns > began
        )
        return sum(read_json(each, MADE_AGAIN)["facts"]["requests"]["tokens"] for each in receipts)

    training = f", and {sampled:,} more for training examples" if (sampled := generated("sample")) else ""
    return f"Tokens: {charged:,.0f} charged to the runs, {generated('rollout'):,} generated now{training}."
