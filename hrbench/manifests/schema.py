"""Checks data against a schema in `manifests/schemas`, with errors that name the field and the remedy."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from referencing import Registry, Resource

from hrbench.errors import InputError, nearest
from hrbench.resources import SCHEMAS

Location = tuple[str | int, ...]


@cache
def load_schema(name: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads((SCHEMAS / f"{name}.schema.json").read_text(encoding="utf-8"))
    return schema


def check(data: Any, schema: str, origin: str | Callable[[Location], str]) -> None:
    """Raise one error that lists every fault. `origin` names the file, or gives it for each field."""
    faults = [
        f"{origin(location) if callable(origin) else origin}: {dotted(location)}: {message}"
        for error in _validator(schema).iter_errors(data)
        for location, message in _explain(error)
    ]
    if faults:
        raise InputError("\n".join(dict.fromkeys(faults)))


def dotted(location: Iterable[str | int]) -> str:
    text = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
    return text.removeprefix(".") or "top level"


@cache
def _validator(name: str) -> Draft202012Validator:
    def retrieve(uri: str) -> Resource[Any]:
        return Resource.from_contents(load_schema(uri.removesuffix(".schema.json")))

    registry: Registry[Any] = Registry(retrieve=retrieve)  # type: ignore[call-arg]
    return Draft202012Validator(load_schema(name), registry=registry)


def _explain(error: ValidationError) -> Iterator[tuple[Location, str]]:
    location: Location = tuple(error.absolute_path)
    schema: Any = error.schema
    value: Any = error.instance
    expected: Any = error.validator_value
    match error.validator:
        case "additionalProperties":
            known = schema.get("properties", {})
            for key in value:
                if key not in known:
                    yield (*location, key), f"unknown field. {nearest(key, known)}"
        case "required":
            for key in expected:
                if key not in value:
                    about = schema.get("properties", {}).get(key, {}).get("description", "")
                    yield (*location, key), f"missing. {about}".strip()
        case "enum":
            yield location, f"{value!r} is not valid. {nearest(str(value), map(str, expected))}"
        case "anyOf" | "oneOf" if branch := _intended_branch(error):
            for inner in branch:
                yield from _explain(inner)
        case "anyOf" | "oneOf" | "not" | "pattern":
            yield location, f"{value!r} is not valid. {schema.get('description', error.message)}"
        case _:
            yield location, f"{error.message}."


def _intended_branch(error: ValidationError) -> list[ValidationError]:
    """The faults under the one alternative of the value's own type, if there is just one."""
    branches: dict[str | int, list[ValidationError]] = {}
    for inner in error.context or ():
        branches.setdefault(inner.relative_schema_path[0], []).append(inner)
    fitting = [
        faults
        for faults in branches.values()
        if not any(fault.validator == "type" and not fault.relative_path for fault in faults)
    ]
    return fitting[0] if len(fitting) == 1 else []
