"""Who made the generations that a run used, whether they are fresh or came from the store."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from hrbench.base.files import read_json
from hrbench.engines.request import Engine, Generation, Request, Source
from hrbench.errors import InputError
from hrbench.jobs.run_records import RunRecords
from hrbench.models.binding import Binding
from hrbench.results.study_json import read_description
from hrbench.study.plan import Plan
from hrbench.study.runs import Run

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ProvenanceEngine:
    """An engine that notes which machines and hosted snapshots made the generations that pass through."""

    engine: Engine
    served_by: set[str] = field(default_factory=set)
    providers: set[str] = field(default_factory=set)
    machines: set[str | None] = field(default_factory=set)

    async def generate(self, request: Request) -> Generation:
        generation = await self.engine.generate(request)
        self.served_by.update(filter(None, [generation.served_by]))
        self.providers.update(filter(None, [generation.provider]))
        self.machines.update(generation.machine.split() if generation.machine else [None])
        return generation


def describe_weights(binding: Binding) -> dict[str, Any]:
    """What a role answers with, from which `with_weights` binds it again without a checkpoint."""
    return asdict(binding.source) | ({"coefficients": binding.coefficients} if binding.coefficients else {})


def with_weights(binding: Binding, *, coefficients: Sequence[float] = (), **source: Any) -> Binding:
    return replace(binding, source=Source(**source), coefficients=coefficients)


def describe_provenance(plan: Plan, engines: Mapping[Run, ProvenanceEngine]) -> dict[str, dict[str, Any]]:
    """Each run's snapshots and machines. An unknown machine is left out, and never taken to be this one."""
    machines = {}
    for name in filter(None, {name for each in engines.values() for name in each.machines}):
        try:
            machines[name] = read_json(plan.store.machine(name), "Provenance leaves that machine out.")
        except InputError as error:
            log.warning("%s", error)
    unnamed = _released_machines(plan, [run for run, each in engines.items() if None in each.machines])
    return {
        str(run): {
            "served_by": sorted(each.served_by),
            "providers": sorted(each.providers),
            "environments": [
                *unnamed.get(run, ()),
                *(machines[name] for name in sorted(machines) if name in each.machines),
            ],
        }
        for run, each in engines.items()
    }


def _released_machines(plan: Plan, runs: list[Run]) -> dict[Run, list[Any]]:
    """The machines of generations that version 0.1 stored, from its ledger or else from its results."""
    records, earlier = RunRecords(plan), {}
    with suppress(InputError):
        for info in read_description(plan.folder).runs if runs else ():
            earlier[Run(*info.cell, info.repeat)] = info.provenance.get("environments", [])
    return {
        run: [entry.environment for entry in records.answered(run) if entry.environment]
        or earlier.get(run, [])
        for run in runs
    }
