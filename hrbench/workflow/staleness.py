"""Finds the runs of a results folder that the study on this machine would now make otherwise."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from hrbench.base.digests import ABSENT
from hrbench.claims.quantities import Cell
from hrbench.data.spec import DatasetSpec
from hrbench.errors import some
from hrbench.jobs.graph import Jobs
from hrbench.models.spec import ModelSpec
from hrbench.results.settings import cell_differences
from hrbench.results.study_json import Description
from hrbench.results.transcripts import read_transcripts
from hrbench.stages.rollout.replay import answers_alike
from hrbench.study.plan import Plan
from hrbench.study.runs import distinct


@dataclass(frozen=True)
class Staleness:
    changes: dict[Cell, list[str]]
    """For each stale run, what has changed, such as `no_think.sampling.temperature (0.0 to 0.5)`."""
    unchecked: list[str]
    """Warnings of what could have changed unseen."""


def find_stale_runs(plan: Plan, found: Description, folder: Path) -> Staleness:
    """Holds the records of a folder's runs against those of the plan's.

    A user's strategy can depend on more than its code, such as a file of weights, so it is also replayed.
    """
    study, jobs = plan.study, Jobs(plan)
    planned, made = jobs.records.settings(), {(*info.cell, info.repeat): info for info in found.runs}
    changes: dict[Cell, list[str]] = {}
    unreplayed = []
    for run in plan.runs:
        if not (info := made.get(run.key)) or info.cell in changes:
            continue
        if not (found.settings and "generating_code" in found.settings["study"]):
            changes[info.cell] = ["the version of hrbench"]
        elif differences := list(map(str, cell_differences(found.settings, planned, info.cell))):
            changes[info.cell] = differences
        elif not (study.method(run.model, run.method).built_in or info.failure):
            transcripts = {each.problem_id: each for each in read_transcripts(folder, run.key)}
            alike = asyncio.run(answers_alike(jobs, run, transcripts, info.provenance.get("weights") or {}))
            if alike is None:
                unreplayed.append(run.method)
            elif not alike:
                changes[info.cell] = [f"something that {run.method} reads, such as a file"]
    specs: list[ModelSpec | DatasetSpec] = [study.models[id] for id in distinct(plan.runs, "model")]
    specs += [study.datasets[id] for id in distinct(plan.runs, "dataset")]
    unchecked = [
        f"The files of {spec.id} are not at {spec.path}, so a change in them is not seen."
        for spec in specs
        if jobs.records.files(spec) == ABSENT
    ]
    if unreplayed:
        unchecked.append(
            f"A change in a file that {some(list(dict.fromkeys(unreplayed)))} reads is not seen, since "
            "it cannot be replayed: its replies or problems are not on this machine, or it decides at random."
        )
    return Staleness(changes, unchecked)
