"""Lists the selected runs and what they need."""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby

from rich.console import Console
from rich.table import Column, Table

from hrbench.cli.selection import add_selection_arguments, plan_from
from hrbench.errors import Exit
from hrbench.jobs.graph import Jobs
from hrbench.jobs.remaining import Load, Remaining, SwitchCost
from hrbench.study.plan import Plan
from hrbench.study.runs import distinct


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the runs as JSON")


def run(arguments: argparse.Namespace) -> int:
    plan = plan_from(arguments)
    remaining = Remaining(Jobs(plan))
    loads, switches = remaining.loads(), remaining.switch_costs()
    basis, warnings = list(_basis(plan, loads)), remaining.warnings()
    if arguments.json:
        listing = {
            "runs": list(map(asdict, plan.runs)),
            "models": list(map(asdict, loads)),
            "estimate": basis,
            "switches": list(map(asdict, switches)),
            "warnings": warnings,
        }
        print(json.dumps(listing, indent=2))
    else:
        console = Console(markup=False, highlight=False)
        console.print(_table(plan), "", _load_table(loads), "")
        for line in [*basis, *map(_switch_line, switches), *warnings]:
            console.print(line, soft_wrap=True)
        console.print(
            f"{_some(len(plan.runs), 'run')} of the study {plan.study.id}, into {plan.folder}", soft_wrap=True
        )
    return Exit.OK


def _table(plan: Plan) -> Table:
    table = _empty_table("model", "method", "datasets", "runs", "basis", "needs")
    table.columns[1].min_width = max(map(len, distinct(plan.runs, "method")))
    for (model, id), group in groupby(plan.runs, lambda run: (run.model, run.method)):
        runs, method = list(group), plan.study.method(model, id)
        needs = [*sorted(method.needs), *(["training"] if method.recipes else [])]
        datasets = distinct(runs, "dataset")
        whole = len(datasets) > 3 and datasets == plan.study.average_over
        cells = [
            [f"all {len(datasets)}"] if whole else datasets,
            [str(len(runs))],
            distinct(runs, "basis"),
            needs,
        ]
        table.add_row(model, id, *(", ".join(cell) for cell in cells))
    return table


def _load_table(loads: Sequence[Load]) -> Table:
    table = _empty_table("model", "engine", "GPUs", "runs left", "requests", "tokens")
    for load in loads:
        gpus = f"{load.gpus} of {load.gpu_memory_gb} GB" if load.gpu_memory_gb else str(load.gpus)
        gpus += f", {load.training_gpus} to train" if load.training_gpus else ""
        left = f"{load.runs_left} of {load.runs}"
        table.add_row(load.model, load.engine, gpus, left, _count(load.requests), _count(load.tokens))
    return table


def _basis(plan: Plan, loads: Sequence[Load]) -> Iterator[str]:
    left, measured = sum(load.runs_left for load in loads), sum(load.measured_runs for load in loads)
    if measured:
        yield f"{_some(measured, 'run')}: estimated from the problems that are finished."
    if left > measured:
        estimate = plan.study.estimate
        tokens = (
            f"{estimate.tokens:,} tokens an answer ({estimate.basis})"
            if estimate
            else "every reply at its cap"
        )
        yield (
            f"{_some(left - measured, 'run')}: estimated at one request for each role and {tokens}. "
            "Run with a small `limit` to measure them."
        )
    if left:
        yield "A request that several runs share is counted for each, and made once."
    for load in loads:
        if load.trainings:
            yield (
                f"{load.model} also has {_some(load.trainings, 'recipe')} to train, from about "
                f"{_count(load.training_samples)} rollouts that are not counted above."
            )


def _switch_line(cost: SwitchCost) -> str:
    regraded = f" It grades {_some(cost.runs_regraded, 'run')} again." if cost.runs_regraded else ""
    if not cost.runs_changed:
        return f"The switch {cost.name} changes no request, so it costs no generation of its own.{regraded}"
    return (
        f"The switch {cost.name} may change the requests of {_some(cost.runs_changed, 'run')}. If it changes "
        f"them all, that costs about {_count(cost.tokens)} tokens.{regraded}"
    )


def _empty_table(*headers: str) -> Table:
    return Table(*(Column(header, overflow="fold") for header in headers), box=None)


def _some(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _count(number: int | None) -> str:
    return "unknown" if number is None else f"{number:,}"
