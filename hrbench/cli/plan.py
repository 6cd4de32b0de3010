"""Lists the selected runs and what they need."""

import argparse
import json
from dataclasses import asdict
from itertools import groupby

from rich.console import Console
from rich.table import Table

from hrbench.cli.selection import add_selection_arguments, plan_from
from hrbench.errors import Exit
from hrbench.study.plan import Plan
from hrbench.study.runs import distinct


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the runs as JSON")


def run(arguments: argparse.Namespace) -> int:
    plan = plan_from(arguments)
    if arguments.json:
        print(json.dumps({"runs": [asdict(run) for run in plan.runs]}, indent=2))
    else:
        console = Console(markup=False, highlight=False)
        console.print(_table(plan))
        console.print(
            f"{len(plan.runs):,} runs of the study {plan.study.id}, into {plan.folder}", soft_wrap=True
        )
    return Exit.OK


def _table(plan: Plan) -> Table:
    table = Table("model", "method", "datasets", "runs", "basis", "needs", box=None)
    for (model, id), group in groupby(plan.runs, lambda run: (run.model, run.method)):
        runs, method = list(group), plan.study.methods[id]
        needs = [*sorted(method.needs), *(["training"] if method.recipes else [])]
        cells = [distinct(runs, "dataset"), [str(len(runs))], distinct(runs, "basis"), needs]
        table.add_row(model, id, *(", ".join(cell) for cell in cells))
    return table
