"""Checks data against a schema in `manifests/schemas`, with errors that name the field and the remedy."""

import json
import reprlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry
from referencing.jsonschema import DRAFT202012

from hrbench.base.paths import SCHEMAS
from hrbench.errors import InputError, nearest
from hrbench.manifests.merging import Location

SUFFIX = ".schema.json"
FAULTS_SHOWN = 20

# JSON Schema takes 2.0 and 1e3 for integers, and Python's range() and slices do not.
_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int),
)
_TYPES = {
    "integer": "a whole number, in digits alone and without quotes",
    "number": "a number, with a decimal point and without quotes",
    "boolean": "true or false",
    "string": "text, in quotes",
    "array": "a list, as in [a, b]",
    "object": "a mapping, as in {field: value}",
}


@cache
def load_schema(name: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads((SCHEMAS / (name + SUFFIX)).read_text(encoding="utf-8"))
    # With `$schema` present, jsonschema would go back to its stock validator on following a $ref.
    del schema["$schema"]
    return schema


def check(data: Any, schema: str, origin: str | Callable[[Location], str]) -> None:
    """Raise one error that lists every fault. `origin` names the file, or gives it for each field."""
    faults = [
        f"{origin(location) if callable(origin) else origin}: {dotted(location)}: {message}"
        for error in _Validator({"$ref": schema + SUFFIX}, registry=_registry()).iter_errors(data)
        for location, message in _explain(error)
    ]
    if faults := list(dict.fromkeys(faults)):
        more = [f"and {len(faults) - FAULTS_SHOWN:,} more."] if len(faults) > FAULTS_SHOWN else []
        raise InputError("\n".join(faults[:FAULTS_SHOWN] + more))


def dotted(location: Iterable[str | int]) -> str:
    text = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
    return text.removeprefix(".") or "top level"


@cache
def _registry() -> Registry[Any]:
    """All the schemas, indexed once. Otherwise each $ref to another file would index that file again."""
    names = (path.name.removesuffix(SUFFIX) for path in SCHEMAS.glob(f"*{SUFFIX}"))
    resources = ((name + SUFFIX, DRAFT202012.create_resource(load_schema(name))) for name in names)
    return Registry().with_resources(resources).crawl()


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
        case "type":
            wanted = [
                _TYPES.get(name, name) for name in ([expected] if isinstance(expected, str) else expected)
            ]
            yield location, f"{reprlib.repr(value)} is not valid. Write {', or '.join(wanted)}."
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
    """The errors of the one schema alternative whose type matches the value, if exactly one does."""
    branches: dict[str | int, list[ValidationError]] = {}
    for inner in error.context or ():
        branches.setdefault(inner.relative_schema_path[0], []).append(inner)
    fitting = [
        faults
        for faults in branches.values()
        if not any(fault.validator == "type" and not fault.relative_path for fault in faults)
    ]
    return fitting[0] if len(fitting) == 1 else []
