"""Opens results as those of a study on this machine, and finds which of them are stale."""

import logging
import shlex
from pathlib import Path

import pandas as pd

from hrbench.claims.quantities import Cell
from hrbench.errors import some
from hrbench.results.caveats import Caveat, Unusable
from hrbench.results.holding import PlannedStudy
from hrbench.results.opening import Results
from hrbench.results.problems import check_problems
from hrbench.results.study_json import FILE_NAME
from hrbench.stages.tables.describe_plan import describe
from hrbench.study.plan import Plan
from hrbench.study.selection import Selection
from hrbench.workflow.staleness import find_stale_runs

log = logging.getLogger(__name__)


def planned_study(plan: Plan, *, binding: bool = True) -> PlannedStudy:
    """The plan as a study to hold results to. Unless it is `binding`, other settings get only a caveat."""
    planned = describe(plan)

    def staleness(results: Results) -> tuple[dict[Cell, Unusable], list[Caveat]]:
        found, stopping = results.description, results.description.stopping
        # A settled folder has the problems and repeats that `settle` chose, not the study's.
        held = plan.with_draws(stopping.looks[-1].draws) if stopping else plan
        changes, caveats = find_stale_runs(held, results)
        ours = [(id, planned.models[id].price) for id in planned.models.keys() & found.models.keys()]
        if repriced := sorted(id for id, price in ours if price not in (None, found.models[id].price)):
            text = (
                f"The costs of {some(repriced)} are not at today's price. A rerun generates nothing for that."
            )
            caveats.append(Caveat("stale", text))
        if not changes:
            return {}, caveats
        changed = some(list(dict.fromkeys(field for fields in changes.values() for field in fields)))
        if not (binding and found.overrides == planned.overrides):
            return {}, [Caveat("stale", f"The study on this machine differs in: {changed}."), *caveats]
        rerun = Selection.from_config(found.selectors).arguments()[1:]
        rerun += [f"--budget={stopping.budget}", f"--scope={stopping.scope}"] if stopping else []
        command = shlex.join(["hrbench", "settle" if stopping else "run", *planned.command, *rerun])
        unusable = {
            cell: Unusable("stale", f"is stale, after a change of {some(list(dict.fromkeys(fields)))}")
            for cell, fields in changes.items()
        }
        advice = Caveat("stale", f"Changed since these results were made: {changed}. Run: {command}")
        return unusable, [advice, *caveats]

    return PlannedStudy(planned, plan.study.reference_folder, plan.study.datasets, staleness)


def own_results(plan: Plan) -> Path | Results:
    """The selection's folder, else the whole study's, else that of `settle`, else results without rows."""
    selection = plan.selection
    # Without the selectors, but with the switches and overrides, since those make other results.
    whole = Selection.from_config(selection.config(selectors=False)).folder(plan.study.id)
    settled = selection.folder(plan.study.id, settled=True)
    for folder in (plan.folder, whole, settled):
        if (folder / FILE_NAME).exists():
            if folder != plan.folder:
                log.info("This selection was not run by itself, so it is verified from %s.", folder)
            return folder
    command = shlex.join(["hrbench", "run", *selection.arguments()])
    log.warning("%s holds no results. Make them with: %s", plan.folder, command)
    return Results(check_problems(pd.DataFrame()), describe(plan))
