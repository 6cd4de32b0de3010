"""Builds dataclasses from the JSON of a stored file, which may be damaged or a stranger's."""

import json
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

T = TypeVar("T")

_adapter: Any = cache(TypeAdapter)


def as_record(kind: type[T], fields: object) -> T:
    """Raises a ValueError that names the first wrong field, and quotes nothing from the file."""
    # Only from JSON does a strict check take a list for a tuple. A reply may hold half a surrogate pair.
    text = json.dumps(fields, ensure_ascii=False).encode(errors="replace")
    try:
        record: T = _adapter(kind).validate_json(text, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}".lstrip(": ")) from None
    return record
