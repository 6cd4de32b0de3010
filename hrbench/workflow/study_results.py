"""Opens results as those of a study on this machine, and finds which of them the study has left behind."""

import logging
import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hrbench.data.loading import load_problems
from hrbench.errors import InputError, some
from hrbench.results.opening import Results, narrowed, nothing_yet, open_folder, open_table
from hrbench.results.problems import CELL
from hrbench.results.stopping import Draws, read_stopping
from hrbench.results.study_json import FILE_NAME
from hrbench.stages.tables.describe_plan import describe
from hrbench.study.plan import Plan
from hrbench.study.runs import distinct
from hrbench.study.selection import Selection
from hrbench.workflow.staleness import find_stale_runs

log = logging.getLogger(__name__)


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


def folder_results(plan: Plan, folder: Path, *, binding: bool = True) -> Results:
    """If the study is not `binding`, as for someone else's folder, other settings only get a warning."""
    whole = open_folder(folder)
    found = whole.description
    if read_stopping(folder) and found.study == plan.study.id:
        # It has the repeats that `settle` chose, in the place of the study's.
        drawn = {run.dataset: (run.problems or 1, run.repeat + 1) for run in found.runs}
        plan = with_draws(plan, dict.fromkeys(distinct(plan.runs, "dataset"), (1, 1)) | drawn)
    planned = describe(plan)
    results = replace(narrowed(whole, planned), reference=plan.study.reference_folder)
    staleness = find_stale_runs(plan, found, folder)
    warnings = [*results.warnings, *staleness.unchecked]
    if not (changes := staleness.changes):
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
