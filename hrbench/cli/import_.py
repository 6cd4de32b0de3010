"""`hrbench import`: turns the result folders of the paper's own runner into tables that can be verified."""

import argparse
import json
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from rich import box
from rich.table import Table

from hrbench.claims.quantities import show
from hrbench.errors import Exit, InputError
from hrbench.results.importers.authors import ImportedRun, problems_table, read_runs
from hrbench.results.problems import CELL, PROBLEMS, write_problems_table
from hrbench.results.runs import summarise, write_runs_table
from hrbench.results.study_json import FILE_NAME
from hrbench.verify.display.terminal import literal, open_console
from hrbench.verify.reference.folder import locate, read_sizes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="searched for gpu*_of_*.jsonl, at any depth")
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("results/imported"),
        metavar="DIR",
        help="where problems.csv and runs.csv go (default: %(default)s)",
    )
    parser.add_argument("--model", help="the model of runs that have no summary and no model in their name")
    parser.add_argument(
        "--count-failures",
        action="store_true",
        help="keep failed problems as wrong answers, as the runner does, instead of leaving them out",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> Exit:
    output: Path = arguments.output
    if (output / FILE_NAME).exists():
        raise InputError(f"{output}: holds a study's own results. Choose another --output.")
    runs = read_runs(arguments.folder, arguments.model)
    problems = problems_table(runs, count_failures=arguments.count_failures)
    write_problems_table(problems, output / PROBLEMS)
    write_runs_table(summarise(problems), output / "runs.csv")
    sizes = read_sizes([locate("paper")])
    reports = [_report(each, sizes, arguments.count_failures) for each in runs]
    if arguments.json:
        print(json.dumps({"runs": reports, "results": str(output / PROBLEMS)}, indent=2))
    else:
        _print(reports, output / PROBLEMS)
    if not arguments.count_failures and any(each.failures for each in runs):
        return Exit.FAILED
    return Exit.MISSING if any(each.faults for each in runs) else Exit.OK


def _report(run: ImportedRun, sizes: Mapping[str, int], count_failures: bool) -> dict[str, Any]:
    rows = run.counted(count_failures=count_failures)
    return dict(zip(CELL, run.cell, strict=True)) | {
        "folder": str(run.folder),
        "problems": len(rows),
        "accuracy": 100 * fmean(row["correct"] for row in rows) if rows else None,
        "tokens": fmean(row["tokens"] for row in rows) if rows else None,
        "failures": run.failures,
        "warnings": list(_warnings(run, sizes.get(run.cell[2]), count_failures)),
    }


def _warnings(run: ImportedRun, size: int | None, count_failures: bool) -> Iterator[str]:
    if failures := run.failures:
        accuracy, tokens = (fmean(row[name] for row in run.rows) for name in ("correct", "tokens"))
        yield (
            f"{len(failures)} of {len(run.rows)} problems failed (ids {', '.join(failures[:10])}"
            f"{', ...' if len(failures) > 10 else ''}). The runner counts them as wrong with zero tokens, "
            f"which gives {100 * accuracy:.1f}% and {tokens:,.0f} tokens. "
            + (
                "They are counted so here."
                if count_failures
                else "They are left out; --count-failures keeps them."
            )
        )
    yield from (f"Incomplete: {fault}." for fault in run.faults)
    if size is not None and len(run.rows) != size and not run.faults:
        yield f"It has {len(run.rows)} problems, where the paper has {size}."
    if run.rewritten:
        yield f"{run.rewritten} problems were written more than once. The last line of each is used."


def _print(reports: list[dict[str, Any]], results: Path) -> None:
    console = open_console()
    table = Table("Model", "Method", "Dataset", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("Problems", "Accuracy", "Tokens", "Failures"):
        table.add_column(heading, justify="right")
    for each in reports:
        figures = [
            each["problems"],
            *(show(each[name], name) for name in ("accuracy", "tokens")),
            len(each["failures"]),
        ]
        table.add_row(*(literal(each[name]) for name in CELL), *map(str, figures))
    console.print(table)
    for each in reports:
        for warning in each["warnings"]:
            console.print(literal(f"{each['folder']}: {warning}", "yellow"), soft_wrap=True)
    command = shlex.join(["hrbench", "verify", "--study", "paper", "--results", str(results)])
    console.print(literal(f"Verify them with: {command}"), soft_wrap=True)
