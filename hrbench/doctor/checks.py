"""Lists all missing prerequisites at once, and the commands that work without them."""

import asyncio
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hrbench.base.extras import install_command
from hrbench.base.paths import ROOT
from hrbench.doctor.disk import disk_lacks
from hrbench.doctor.generating import TRAINING, missing_packages, model_lacks
from hrbench.doctor.grading import data_lacks, grading_lacks
from hrbench.doctor.missing import Missing
from hrbench.engines.devices import gpus_on_offer
from hrbench.graders.code.sandbox import sandbox_problem
from hrbench.jobs.graph import Jobs
from hrbench.jobs.remaining import Remaining
from hrbench.stages.rollout.replay import is_stored
from hrbench.study.plan import Plan
from hrbench.study.runs import distinct


def examine(jobs: Jobs, *, cluster: bool = False, conda: bool = False) -> list[Missing]:
    """Lists what the jobs lack. `cluster` skips the GPU and sandbox checks, and `conda` the latter."""
    remaining = Remaining(jobs)
    gpus = None if cluster else gpus_on_offer()
    lacks, generating = [], []
    for model in distinct(remaining.unanswered, "model"):
        found = list(model_lacks(remaining, model, gpus))
        runs = [run for run in remaining.unanswered if run.model == model]
        stored = asyncio.run(is_stored(jobs, runs)) if found else False
        if not stored:
            lacks += found
            generating.append(model)
    lacks += [
        *data_lacks(remaining),
        *grading_lacks(remaining, sandbox=not (cluster or conda)),
        *disk_lacks(remaining, generating),
        *(Missing("Runs", warning, blocks=False) for warning in remaining.warnings()),
    ]
    merged: dict[tuple[str, str], Missing] = {}
    for lack in lacks:
        same = merged.get((lack.topic, lack.text), replace(lack, models=(), datasets=()))
        merged[lack.topic, lack.text] = replace(
            same, models=same.models + lack.models, datasets=same.datasets + lack.datasets
        )
    return list(merged.values())


def describe_lacks(plan: Plan, lacks: Sequence[Missing]) -> str:
    blocking = [lack for lack in lacks if lack.blocks]
    runs = "selected run" if len(plan.runs) == 1 else f"{len(plan.runs):,} selected runs"
    opening = "This machine cannot run" if blocking else "Nothing is missing for"
    lines = [f"{opening} the {runs} of the study {plan.study.id}."]
    for topic in sorted({lack.topic for lack in blocking}):
        lines += ["", topic, *(_item(lack) for lack in blocking if lack.topic == topic)]
    if warnings := [_item(lack) for lack in lacks if not lack.blocks]:
        lines += ["", "Warnings", *warnings]
    if blocking:
        lines += ["", "These work here:", *(f"  {command}" for command in _alternatives(plan, blocking))]
    return "\n".join(lines)


def _item(lack: Missing) -> str:
    held_up = ", ".join(lack.models + lack.datasets)
    return f"  - {held_up}: {lack.text}" if held_up else f"  - {lack.text}"


def _alternatives(plan: Plan, lacks: Sequence[Missing]) -> Iterator[str]:
    selection = plan.selection
    models = {model for lack in lacks for model in lack.models}
    datasets = {dataset for lack in lacks for dataset in lack.datasets}
    runs = [run for run in plan.runs if run.model not in models and run.dataset not in datasets]
    training_data = datasets - set(distinct(plan.runs, "dataset"))
    if runs and not training_data and all(lack.models or lack.datasets for lack in lacks):
        names = tuple(plan.study.paths.get(id, id) for id in distinct(runs, "dataset"))
        given = {id: model.given_as for id, model in plan.study.found.items()}
        rest = replace(
            selection, models=tuple(given.get(id, id) for id in distinct(runs, "model")), datasets=names
        )
        yield f"hrbench run {shlex.join(rest.arguments())}  # the runs that lack nothing"
    if plan.study.local_engine.takes_gpus:
        yield f"{_laptop_command()}  # every stage on a miniature model"
    yield f"hrbench plan {shlex.join(selection.arguments())}  # the runs, and what each model needs"
    yield "hrbench audit  # the paper's numbers against each other"


def _laptop_command() -> str:
    if Path.cwd() == ROOT:
        return "make laptop"
    steps = [install_command("local")] if missing_packages(TRAINING) else []
    math_only = " --datasets=mini_math,mini_hard" if sandbox_problem() else ""
    return " && ".join([*steps, f"hrbench run --study=laptop{math_only}"])
