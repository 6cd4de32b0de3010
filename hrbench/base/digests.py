"""SHA-256 digests that name work by its content."""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

OPTIONAL = {"optional": True}
"""Metadata for a field that enters a digest only when set, so that adding the field changes no key."""
ABSENT = "absent"
"""The placeholder for the digest of files that are not on this machine."""


def digest(value: object) -> str:
    """The digest of JSON-like data, dataclasses and paths, whatever the order of its keys."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()


def as_json(value: object) -> Any:
    """Converts a value to the lists and dictionaries that `digest` hashes."""
    return json.loads(json.dumps(value, default=_plain))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _plain(value: Any) -> object:
    if isinstance(value, Path):
        return str(value)
    return {
        field.name: getattr(value, field.name)
        for field in dataclasses.fields(value)
        if field.compare and not (field.metadata == OPTIONAL and getattr(value, field.name) == field.default)
    }
