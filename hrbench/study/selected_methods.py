"""What the selectors add to a study: methods that have no manifest, or all of the study's runs."""

import inspect
from collections.abc import Mapping
from pathlib import Path

from hrbench.errors import InputError
from hrbench.manifests.catalog import SUFFIXES, Catalog, Manifest, checked
from hrbench.manifests.merging import Layer, anchor_paths
from hrbench.manifests.method_names import BASE, TRAINING_FREE, MethodName
from hrbench.strategies.loading import Strategy, load_function
from hrbench.study.runs import Grid
from hrbench.study.selection import Selection
from hrbench.study.study_catalog import StudyCatalog

SELECTED = "the selectors"
"""The name of the grid that the selectors add, which no study's own grid can have."""
FIRST = ("full_think", "no_think")
"""These lead `training_free`, and so stay where another method would only repeat them."""


def selected_grid(catalog: StudyCatalog, grids: Mapping[str, Grid], selection: Selection) -> Grid:
    study, names = catalog.study, selection.method_names
    own = [name for grid in grids.values() for name in grid.methods]
    if catalog.is_open and (group := MethodName(TRAINING_FREE)) in names:
        untrained = _untrained_methods(catalog)
        names = [*untrained, *(name for name in names if name not in (group, *untrained))]
    _check_distinct(names, own, selection)
    if catalog.is_open:
        for id in (*selection.models, *(name.base for name in names)):
            if "/" in id or id.lower().endswith(SUFFIXES):
                raise InputError(
                    f"'{id}' is a path. Put the manifest under ./manifests, in the folder of its kind, and "
                    "give its name. A function is given as file.py:function."
                )
        datasets = selection.datasets or tuple(study.fields.get("datasets", ()))
        return Grid(selection.models, tuple(name for name in names if name not in own), datasets)
    added = [name for name in names if name not in own and (name.parameters or _is_function(name, selection))]
    return Grid(
        tuple(dict.fromkeys(model for grid in grids.values() for model in grid.models)),
        tuple(added),
        tuple(study.fields["datasets"]),
        tuple(sorted(set.intersection(*(set(grid.repeats) for grid in grids.values())))) or (0,),
    )


def function_manifest(name: MethodName, given: Strategy | None) -> Manifest:
    """The manifest that a function would need: its second argument is the model, and the rest have values."""
    place = name.place or getattr(given, "__module__", None) or "python"
    fields = {"kind": "method", "family": "other", "strategy": f"{place}:{name.base}"}
    layer = Layer(f"methods: {name}", anchor_paths(fields, Path()))
    strategy = given or load_function(checked("method", name.base, (layer,)), "strategy", is_async=True)[0]
    arguments = list(inspect.signature(strategy).parameters)
    if len(arguments) < 2:
        raise InputError(f"methods: {name.base} must take a question and a model, in that order.")
    return checked("method", name.base, (layer, Layer(layer.origin, {"roles": {arguments[1]: BASE}})))


def _untrained_methods(catalog: Catalog) -> list[MethodName]:
    found = {id: catalog.load("method", id, "methods").fields for id in (*FIRST, *catalog.ids("method"))}
    return [
        MethodName(id)
        for id, fields in sorted(found.items(), key=lambda each: each[1]["family"] != "baseline")
        if set(fields.get("roles", {}).values()) <= {BASE} and not fields.get("on_request")
    ]


def _is_function(name: MethodName, selection: Selection) -> bool:
    return bool(name.place) or name.base in selection.functions


def _check_distinct(names: list[MethodName], own: list[MethodName], selection: Selection) -> None:
    places = {name.base: "" for name in own}
    for name in names:
        place = name.place or ("Python" if name.base in selection.functions else "")
        if places.setdefault(name.base, place) != place:
            raise InputError(
                f"methods: two methods are called {name.base}, and a function's name is its id. "
                "Rename the function."
            )
