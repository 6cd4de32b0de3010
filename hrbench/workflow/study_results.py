"""Opens results as those of a study on this machine, and finds which of them the study has left behind."""

import logging
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hrbench.base.digests import ABSENT
from hrbench.base.problem import problems_digest
from hrbench.claims.quantities import Cell
from hrbench.data.loading import load_problems
from hrbench.errors import InputError, some
from hrbench.jobs.settings import Released, Settings
from hrbench.results.opening import Results, narrowed, nothing_yet, open_folder, open_table
from hrbench.results.problems import CELL
from hrbench.results.settings import cell_differences
from hrbench.results.stopping import Draws, read_stopping
from hrbench.results.study_json import FILE_NAME, Description
from hrbench.stages.tables.describe_plan import describe
from hrbench.study.plan import Plan
from hrbench.study.runs import Run, distinct
from hrbench.study.selection import Selection

log = logging.getLogger(__name__)

PERHAPS = "the manifests, or only of the place or date of local files"


def own_results(plan: Plan) -> Results:
    """From the selection's folder, or else from the whole study's."""
    if (plan.folder / FILE_NAME).exists():
        return folder_results(plan, plan.folder)
    selection = plan.selection
    # Without the selectors, but with the switches and overrides, since those make other results.
    whole = Selection.from_config(selection.config(selectors=False)).folder(plan.study.id)
    if (whole / FILE_NAME).exists():
        log.info("This selection was not run by itself, so it is verified from %s.", whole)
        return folder_results(plan, whole)
    settled = with_draws(plan, dict.fromkeys(distinct(plan.runs, "dataset"), (1, 1))).folder
    if (settled / FILE_NAME).exists():
        log.info("This selection was settled, so it is verified from %s.", settled)
        return folder_results(plan, settled)
    command = shlex.join(["hrbench", "run", *selection.arguments()])
    log.warning("%s holds no results. Make them with: %s", plan.folder, command)
    return replace(nothing_yet(describe(plan)), reference=plan.study.reference_folder)


def folder_results(plan: Plan, folder: Path, *, binding: bool = True, strict: bool = False) -> Results:
    """If the study is not `binding`, as for someone else's folder, other settings only get a warning.

    If `strict`, runs of which it cannot be told whether they are stale count as stale.
    """
    whole = open_folder(folder)
    found = whole.description
    if read_stopping(folder) and found.study == plan.study.id:
        # It has the repeats that `settle` chose, in the place of the study's.
        drawn = {run.dataset: (run.problems or 1, run.repeat + 1) for run in found.runs}
        plan = with_draws(plan, dict.fromkeys(distinct(plan.runs, "dataset"), (1, 1)) | drawn)
    planned = describe(plan)
    results = replace(narrowed(whole, planned), reference=plan.study.reference_folder)
    warnings = [*results.warnings, *_unchecked(plan)]
    changes = dict(_changes(found, planned) if found.settings else _released_changes(found, plan))
    if not strict and (unsure := [cell for cell, fields in changes.items() if fields == [PERHAPS]]):
        runs = some([" ".join(cell) for cell in unsure])
        warnings.append(f"These runs may be stale, after a change of {PERHAPS}: {runs}. Run the study again.")
        changes |= {cell: [] for cell in unsure}
    if not (changes := {cell: fields for cell, fields in changes.items() if fields}):
        return replace(results, warnings=warnings)
    changed = some(list(dict.fromkeys(field for fields in changes.values() for field in fields)))
    if not (binding and found.overrides == planned.overrides):
        return replace(results, warnings=[f"The study on this machine differs in: {changed}.", *warnings])
    rerun = Selection.from_config(found.selectors).arguments()[1:]
    command = shlex.join(["hrbench", "run", *planned.command, *rerun])
    stale = {
        cell: ("stale", f"is stale, after a change of {some(list(dict.fromkeys(fields)))}")
        for cell, fields in changes.items()
    }
    return replace(
        results,
        unusable={**stale, **results.unusable},  # type: ignore[dict-item]
        warnings=[f"Changed since these results were made: {changed}. Run: {command}", *warnings],
    )


def with_draws(plan: Plan, draws: Draws) -> Plan:
    """The same models, methods and datasets, on these problems and repeats."""
    counts = tuple((id, (problems,) * repeats) for id, (problems, repeats) in sorted(draws.items()))
    firsts = dict.fromkeys(replace(run, repeat=0) for run in plan.runs)
    runs = tuple(replace(run, repeat=repeat) for run in firsts for repeat in range(draws[run.dataset][1]))
    return replace(plan, selection=replace(plan.selection, draws=counts), runs=runs)


def table_results(plan: Plan, table: Path) -> Results:
    """A table from elsewhere. Local datasets are counted, so that a part of one is known for a part."""
    planned = describe(plan)
    datasets = dict(planned.datasets)
    for id in distinct(plan.runs, "dataset"):
        if (spec := plan.study.datasets[id]).path and not spec.rows:
            with suppress(InputError):
                datasets[id] = replace(datasets[id], size=len(load_problems(spec)))
    results = open_table(table, replace(planned, datasets=datasets))
    cells, warnings = list(results.problems[CELL].drop_duplicates().itertuples(False, None)), []
    if cells and {run.cell for run in planned.runs}.isdisjoint(cells):
        warnings.append(
            f"No run of this table is among the selected ones of the study {planned.study}. "
            f"It has {some([' '.join(cell) for cell in cells], 3)}. Give those the study's names, "
            "or name numbers for them with --reference and no selector."
        )
    return replace(results, reference=plan.study.reference_folder, warnings=warnings)


def _changes(found: Description, planned: Description) -> Iterator[tuple[Cell, list[str]]]:
    assert found.settings and planned.settings
    made = {run.cell for run in found.runs}
    for cell in dict.fromkeys(run.cell for run in planned.runs if run.cell in made):
        yield (
            cell,
            list(map(str, cell_differences(found.settings, planned.settings, cell))),
        )


def _released_changes(found: Description, plan: Plan) -> Iterator[tuple[Cell, list[str]]]:
    """Version 0.1 kept one digest, which also changes when a local file is moved or copied."""
    study, released, problems = plan.study, Released(plan), {}
    for id in distinct(plan.runs, "dataset"):
        with suppress(InputError):
            problems[id] = study.datasets[id].path and problems_digest(load_problems(study.datasets[id]))
    for info in found.runs:
        if (run := Run(*info.cell, info.repeat)) in plan.runs and "manifests" in info.provenance:
            local = study.models[run.model].path or study.datasets[run.dataset].path
            if problems.get(run.dataset) not in (None, info.provenance["dataset"]):
                yield info.cell, [f"the problems of {run.dataset}"]
            elif released.run_digest(run) != info.provenance["manifests"]:
                yield info.cell, [PERHAPS if local or study.methods[run.method].recipes else "its manifests"]


def _unchecked(plan: Plan) -> Iterator[str]:
    settings, study = Settings(plan), plan.study
    for id in distinct(plan.runs, "model"):
        if study.models[id].path and settings.files(study.models[id]) == ABSENT:
            yield f"The weights of {id} are not at {study.models[id].path}, so a change in them is not seen."
    for id in distinct(plan.runs, "dataset"):
        if study.datasets[id].path and settings.files(study.datasets[id]) == ABSENT:
            yield f"The dataset {id} is not at {study.datasets[id].path}, so a change in it is not seen."
