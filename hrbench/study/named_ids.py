"""Checks the ids that a study names outside its grids. One that matches nothing would be ignored unseen."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from hrbench.base.paths import REFERENCE_RESULTS, REPORT_LAYOUT
from hrbench.errors import InputError, nearest
from hrbench.manifests.catalog import FOLDERS, Manifest
from hrbench.manifests.merging import patch
from hrbench.manifests.method_names import base_of
from hrbench.manifests.reading import read_yaml
from hrbench.study.overrides import EVERY
from hrbench.study.runs import AXES, Run, distinct
from hrbench.study.study_catalog import StudyCatalog


def check_names(catalog: StudyCatalog, runs: Sequence[Run], methods: Collection[str]) -> None:
    study, fields = catalog.study, catalog.study.fields
    for block in ("overrides", "replace"):
        for kind, section in FOLDERS.items():
            for id in set(fields.get(block, {}).get(section, ())) - {EVERY}:
                catalog.find(kind, id, study.where(block, section, id))
    for block in ("tables", "departures", "sampling_for"):
        for name, item in fields.get(block, {}).items():
            for axis, kind in AXES.items():
                _find(catalog, kind, item.get(axis, ()), distinct(runs, kind), study.where(block, name, axis))
    report = fields.get("report", {})
    _find(catalog, "method", report.get("scale_methods", ()), methods, study.where("report", "scale_methods"))
    for name, case in report.get("failure_cases", {}).items():
        where = study.where("report", "failure_cases", name)
        if case:
            _find(catalog, "method", case.get("methods", ()), methods, where)
        elif name not in (known := read_yaml(REPORT_LAYOUT)["failure_cases"]):
            raise InputError(f"{where}: there is no such case to leave out. {nearest(name, known)}")
    if (name := fields.get("reference")) and not (REFERENCE_RESULTS / name).is_dir():
        known = [path.name for path in REFERENCE_RESULTS.iterdir() if path.is_dir()]
        raise study.fault("reference", message=f"no folder '{name}'. {nearest(name, known)}")


def read_baselines(catalog: StudyCatalog, methods: Mapping[str, Manifest]) -> Mapping[str, Any]:
    """The study's `baselines`, with what its methods say that they were trained from."""
    study, own = catalog.study, catalog.study.fields.get("baselines", {})
    for name in own.keys() & {"default", "think", "no_think"}:
        if own[name] not in methods:
            message = f"the study has no method '{own[name]}'. {nearest(own[name], methods)}"
            raise study.fault("baselines", name, message=message)
    trained = {id: other for id, method in methods.items() if (other := method.fields.get("trained_from"))}
    baselines: Mapping[str, Any] = patch({"trained_from": trained}, own) if trained else own
    for name in baselines.keys() & {"stand_ins", "trained_from"}:
        for id, other in baselines[name].items():
            where = study.where("baselines", name, id) if id in own.get(name, ()) else methods[id].where(name)
            if other == id:
                raise InputError(f"{where}: names the method itself. Name another.")
            _find(catalog, "method", [id, other], methods, where)
    return baselines


def _find(catalog: StudyCatalog, kind: str, ids: Iterable[str], used: Iterable[str], where: str) -> None:
    """An id that the study does not use may still be that of a manifest."""
    for id in set(ids).difference(used):
        catalog.find(kind, base_of(id), where)
