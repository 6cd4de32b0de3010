"""The runs that a selection picks from a study, checked against what their models and engine can do."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from hrbench.base.paths import PLAN_FILE
from hrbench.base.problem import Problem, seeded_order
from hrbench.claims.reading import EVERY_CLAIM
from hrbench.engines.devices import visible_gpus
from hrbench.errors import InputError, nearest
from hrbench.manifests.method_names import TRAINING_FREE, base_of
from hrbench.store.root import Store
from hrbench.strategies.sources import start_afresh
from hrbench.study.claimed import baselines_of, needed_by_claims, needed_by_numbers
from hrbench.study.fit import check_fit
from hrbench.study.runs import Run, Scope, distinct, repeated
from hrbench.study.selected_datasets import is_path
from hrbench.study.selection import Selection
from hrbench.study.study import Study


@dataclass(frozen=True)
class Plan:
    study: Study
    selection: Selection
    runs: tuple[Run, ...]
    gpus: int
    """The number of GPUs that rollouts are spread over. It decides the jobs, but no request."""
    fingerprints: dict[str, str] = field(default_factory=dict)
    """The digests of the local models and datasets, as they were when the plan was made."""
    named_places: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """Where the problems that the selection names by id lie in each dataset's seeded order."""
    urgency: Mapping[str, int] = field(default_factory=dict)
    """For each `model/method/dataset`, the answers of the smallest claim that needs it, or 0 if none does."""
    draws: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """For a stage of `settle`: each dataset's number of problems, and of repeats."""

    @property
    def folder(self) -> Path:
        return self.selection.folder(self.study.id, settled=bool(self.draws))

    @property
    def file(self) -> Path:
        return self.folder / PLAN_FILE

    @property
    def halts(self) -> Path:
        """Where a job tells the others of its invocation that a host is to get no more requests."""
        return self.folder / "work" / "halts"

    @property
    def store(self) -> Store:
        return Store(self.selection.store_root)

    def with_draws(self, draws: Mapping[str, Sequence[int]]) -> Self:
        """The same models, methods and datasets, on these draws. A dataset without one gets one answer."""
        draws = {id: draws.get(id, (1, 1)) for id in distinct(self.runs, "dataset")}
        return replace(self, draws=draws, runs=repeated(self.runs, lambda run: draws[run.dataset][1]))

    def urgency_of(self, run: Run) -> int:
        return self.urgency.get("/".join(run.cell), 0)

    def limit(self, run: Run) -> int | None:
        return self.draws[run.dataset][0] if self.draws else self.selection.limit

    def places(self, run: Run, size: int) -> Sequence[int]:
        """Where a run's problems lie in the seeded order of a dataset of this size."""
        return self.named_places.get(run.dataset, range(size))[: self.limit(run)]

    def problems(self, run: Run, ordered: Sequence[Problem]) -> list[Problem]:
        return [ordered[place] for place in self.places(run, len(ordered))]

    def problem_count(self, run: Run) -> int | None:
        """How many problems a run will have, if that is known before its dataset is loaded."""
        size = self.study.datasets[run.dataset].rows or 0
        return len(self.places(run, size)) or None


def make_plan(selection: Selection) -> Plan:
    start_afresh()
    study = Study(selection)
    _check_folders(study, selection)
    runs = _select(study, study.by_ids(selection))
    places = _named_places(study, runs, selection.problems) if selection.problems else {}
    runs = tuple(run for run in runs if places.get(run.dataset) != [])
    gpus, urgency = len(visible_gpus()), _urgency(study, runs)
    # Both decide the jobs. What an earlier plan had is kept, so that finished jobs keep their names.
    with suppress(OSError, ValueError, KeyError, TypeError):
        earlier = json.loads((selection.folder(study.id) / PLAN_FILE).read_bytes())
        gpus = max(gpus, earlier["gpus"])
        urgency |= earlier["urgency"]
    plan = Plan(study, selection, runs, gpus, named_places=places, urgency=urgency)
    plan.store.check_format()
    if study.baselines:
        baselines_of(study)
    for model, method in dict.fromkeys((run.model, run.method) for run in plan.runs):
        check_fit(study, model, method)
    for run in plan.runs:
        for sampling in (study.sampling(run), *study.mode_sampling(run).values()):
            study.models[run.model].check_sampling(sampling)
    return plan


def _urgency(study: Study, runs: Sequence[Run]) -> dict[str, int]:
    urgency = {"/".join(run.cell): 0 for run in runs}
    # A fault in the claims is the report's to tell, and holds up no run.
    with suppress(InputError):
        for cells in needed_by_claims(study).values():
            if (names := {"/".join(cell) for cell in cells}) <= urgency.keys():
                answers = sum(study.datasets[cell.dataset].rows or 1 for cell in cells)
                urgency |= {name: min(urgency[name] or answers, answers) for name in names}
    return urgency


def _check_folders(study: Study, selection: Selection) -> None:
    # No schema sees a study's id, which is the name of whatever file is given.
    if not study.id.strip("."):
        raise InputError(f"study: '{study.id}' cannot name a folder of results. Rename {selection.study}.")
    folder = selection.folder(study.id)
    for path in (str(folder), study.reference or ""):
        if {"{", "}"} & set(path):
            raise InputError(f"{path}: Snakemake reads braces in a path as a wildcard. Use a path without.")
    if study.reference_folder and study.reference_folder.is_relative_to(folder.resolve() / "reference"):
        raise InputError(
            f"reference: {study.reference} is where the workflow keeps a copy. Move it out of {folder}."
        )
    if folder.resolve().is_relative_to(selection.store_root.resolve()):
        raise InputError(
            f"study {study.id}: its results would lie in the store. Rename it, or move the store."
        )


def _select(study: Study, selection: Selection) -> tuple[Run, ...]:
    """The selected runs. Values of one selector add up, and different selectors narrow each other."""
    if not study.runs:
        raise InputError(
            f"the study {study.id} runs what the selectors name. Give it models, methods and datasets, as in "
            "--models miniature --methods no_think,routing --datasets mini_math."
        )
    for selector, axis in (("models", "model"), ("datasets", "dataset"), ("basis", "basis")):
        _check_known(selector, getattr(selection, selector), distinct(study.runs, axis), study)
    # The parameters of a sweep's value may be written in any order.
    methods = tuple(
        next((id for id, own in study.method_names.items() if own == name), name.id)
        for name in selection.method_names
    )
    known = [*study.method_names, *map(base_of, study.method_names), TRAINING_FREE]
    _check_known("methods", methods, known, study)
    if TRAINING_FREE in methods:
        methods += tuple(id for id, method in study.methods.items() if not method.recipes)
    _check_known("table", selection.table, study.tables, study)
    scope = Scope(selection.models, methods, selection.datasets)
    runs = [
        run for run in study.runs if run in scope and (not selection.basis or run.basis in selection.basis)
    ]
    if selection.table:
        runs = [run for run in runs if any(run in study.tables[id].scope for id in selection.table)]
    if selection.claim:
        needs = needed_by_claims(study)
        if EVERY_CLAIM in selection.claim:
            needs[EVERY_CLAIM] = needed_by_numbers(study).union(*needs.values())
        _check_known("claim", selection.claim, needs, study)
        needed = {cell for id in selection.claim for cell in needs[id]}
        runs = [run for run in runs if run.cell in needed]
    if not runs:
        raise InputError(f"no run of the study {study.id} fits all of {' '.join(selection.arguments()[1:])}.")
    return tuple(runs)


def _named_places(study: Study, runs: Sequence[Run], ids: Sequence[str]) -> dict[str, list[int]]:
    # Loading imports pandas and may download a dataset, so no other selector does it.
    from hrbench.data.loading import load_problems

    found = {
        dataset: [problem.id for problem in seeded_order(load_problems(study.datasets[dataset]), study.seed)]
        for dataset in distinct(runs, "dataset")
    }
    known = {id for each in found.values() for id in each}
    for id in sorted(set(ids) - known):
        guess = nearest(id, known).partition("Choices:")[0]
        raise InputError(
            f"problems: there is no problem '{id}' in {', '.join(found)}. {guess}"
            "The ids are those in the column problem_id of problems.csv."
        )
    return {dataset: sorted(each.index(id) for id in ids if id in each) for dataset, each in found.items()}


def _check_known(selector: str, names: Iterable[str], known: Iterable[str], study: Study) -> None:
    for name in names:
        if name not in known:
            remedy = "A path or an address needs --study scratch." if is_path(name) else nearest(name, known)
            raise InputError(f"{selector}: the study {study.id} has no '{name}'. {remedy}")
