"""Overrides: of a study from the command line, and of other manifests from a study."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hrbench.errors import InputError
from hrbench.manifests.merging import Layer, anchor_paths
from hrbench.manifests.reading import MAX_DEPTH, TOO_DEEP, parse_yaml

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
