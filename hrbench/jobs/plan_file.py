"""A plan in a file, so that its jobs see the manifests as they were when the workflow started.

Code cannot be frozen in this way. Its digest is in each job's name, so a job whose code has changed stops.
"""

import json
from dataclasses import asdict, replace
from pathlib import Path

from hrbench.base.files import read_text, write_json
from hrbench.errors import InputError
from hrbench.manifests.catalog import Snapshot
from hrbench.manifests.method_names import base_of
from hrbench.study.plan import Plan
from hrbench.study.runs import Run
from hrbench.study.selection import Selection
from hrbench.study.study import Study

PLAIN_FIELDS = ("gpus", "fingerprints", "named_places", "urgency", "draws")


def write_plan(plan: Plan, path: Path) -> None:
    """Writes the plan to a file. Build the plan's `Jobs` first, which reads the last of its manifests."""
    # No other process could import a function that was given as an object.
    functions = plan.selection.functions
    methods = tuple(name for name in plan.selection.methods if base_of(name) not in functions)
    fields = {
        "selection": replace(plan.selection, methods=methods, doctor=False).config(),
        "runs": [asdict(run) for run in plan.runs if base_of(run.method) not in functions],
        "manifests": asdict(plan.study.snapshot),
    }
    write_json(path, fields | {name: getattr(plan, name) for name in PLAIN_FIELDS})


def read_plan(path: Path) -> Plan:
    try:
        fields = json.loads(read_text(path))
        selection = Selection.from_config(fields["selection"])
        snapshot, runs = Snapshot(**fields["manifests"]), tuple(Run(**run) for run in fields["runs"])
        rest = {name: fields[name] for name in PLAIN_FIELDS}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: not a plan ({error!r}). Run the workflow again.") from None
    return Plan(Study(selection, snapshot), selection, runs, **rest)
