"""Overrides: of a study by the command line and its switches, and of manifests and sampling by a study."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hrbench.errors import InputError, nearest
from hrbench.manifests.catalog import Manifest
from hrbench.manifests.merging import Layer, anchor_paths, merge, patch
from hrbench.manifests.reading import MAX_DEPTH, TOO_DEEP, parse_yaml
from hrbench.models.modes import Mode
from hrbench.models.spec import ModelSpec
from hrbench.study.runs import Scope

EVERY = "*"


def command_line_layer(setting: str) -> Layer:
    name, equals, text = setting.partition("=")
    # YAML would take text after a # for a comment, and what is left for null.
    if not (name and equals and text.strip()) or text.lstrip().startswith("#"):
        raise InputError(f"set: '{setting}' is not field.field=value.")
    origin = f"set {setting}"
    value = parse_yaml(text, origin)
    # A dot before a digit belongs to an id, as in qwen3.5-9b.
    parts = re.split(r"\.(?!\d)", name)
    if len(parts) > MAX_DEPTH:
        raise InputError(f"set: a field is {TOO_DEEP}.")
    for part in reversed(parts):
        value = {part: value}
    return Layer(origin, anchor_paths(value, Path()))


def patches(study: Sequence[Layer], section: str, id: str) -> list[Layer]:
    """What a study's layers change in one manifest, in order.

    The layers stay apart, since merging them first would use up a null that should remove a field.
    """
    found: list[tuple[str, Layer]] = []
    for layer in study:
        for target in (EVERY, id):
            value: Any = layer.fields
            for part in ("overrides", section, target):
                value = value.get(part, {}) if isinstance(value, Mapping) else None
            if value is None:
                found = [(name, patch) for name, patch in found if name != target]
            elif value:
                found.append((target, Layer(f"{layer.origin}: overrides.{section}.{target}", value)))
    return [patch for _, patch in found]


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


@dataclass(frozen=True)
class SamplingRule:
    """An entry of `sampling_for`: settings that go by model, method, dataset and mode."""

    scope: Scope
    modes: tuple[str, ...]
    settings: Mapping[str, Any]

    def covers(self, model: ModelSpec, mode: Mode) -> bool:
        return not self.modes or model.resolve(mode) in (model.aliases.get(name, name) for name in self.modes)


def read_sampling_rules(
    study: Manifest, models: Iterable[ModelSpec], overrides: Iterable[str]
) -> list[SamplingRule]:
    """The study's rules. No rule undoes a setting of `sampling` among the command line's `overrides`."""
    typed = merge(tuple(map(command_line_layer, overrides))).get("sampling", {})
    known, rules = {name for model in models for name in (*model.modes, *model.aliases)}, []
    for name, rule in study.fields.get("sampling_for", {}).items():
        modes = tuple(rule.get("modes", ()))
        for mode in set(modes) - known if known else ():
            message = f"no model of the study has a mode '{mode}'. {nearest(mode, known)}"
            raise study.fault("sampling_for", name, "modes", message=message)
        if modes and "max_tokens" in rule["sampling"]:
            message = "a run has one cap for all its modes. Set it in an entry that has no `modes`."
            raise study.fault("sampling_for", name, "sampling", "max_tokens", message=message)
        settings = {field: typed.get(field, value) for field, value in rule["sampling"].items()}
        rules.append(SamplingRule(Scope.from_fields(rule), modes, settings))
    return rules
