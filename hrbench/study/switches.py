"""A study's switches: named groups of settings, each merged into the study when it is turned on."""

from collections.abc import Mapping, Sequence
from typing import Any

from hrbench.errors import InputError, nearest
from hrbench.manifests.catalog import Manifest
from hrbench.manifests.merging import Layer, patch


def switched(study: Manifest, layers: Sequence[Layer]) -> tuple[Layer, ...]:
    """Inserts each switch after the layer that turns it on, so that later layers can still change it."""
    known, applied = study.fields.get("switches", {}), set()
    result: list[Layer] = []
    for layer in layers:
        result.append(layer)
        names = layer.fields.get("switched_on") or ()
        for name in set(names) - known.keys():
            raise InputError(
                f"{layer.origin}: the study {study.id} has no switch '{name}'. {nearest(name, known)}"
            )
        for name in (name for name in known if name in names and name not in applied):
            applied.add(name)
            for source in study.layers:
                if change := (source.fields.get("switches") or {}).get(name):
                    result = [Layer(each.origin, _without_nulls_of(change, each.fields)) for each in result]
                    result.append(Layer(f"{source.origin}: switches.{name}", patch({}, change)))
    return tuple(result)


def _without_nulls_of(change: Any, fields: Any) -> Any:
    """Removes the study's fields that a switch sets to null. In an override, a null would remove more."""
    if not (isinstance(change, Mapping) and isinstance(fields, Mapping)):
        return fields
    return {
        name: _without_nulls_of(change.get(name), value)
        for name, value in fields.items()
        if change.get(name, {}) is not None
    }
