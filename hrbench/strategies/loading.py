"""Finds the function that a manifest names, and holds the manifest against its signature."""

import inspect
import traceback
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, get_origin, get_type_hints

from typeguard import CollectionCheckStrategy, TypeCheckError, check_type

from hrbench.errors import InputError, nearest
from hrbench.manifests.catalog import Manifest
from hrbench.models.modes import Mode
from hrbench.strategies.answer import Answer
from hrbench.strategies.sources import SourceFile, import_sources, is_library

Strategy = Callable[..., Awaitable[Answer]]


def load_function(
    manifest: Manifest, field: str, *, is_async: bool
) -> tuple[Callable[..., Any], tuple[SourceFile, ...]]:
    """The function that a manifest's field names, with its source files."""
    place, _, name = manifest.fields[field].rpartition(":")
    try:
        module, sources = import_sources(place)
    except InputError:
        raise
    except Exception as error:
        where = place_of(error) or place
        raise manifest.fault(
            field, message=f"cannot import {where}: {type(error).__name__}: {error}"
        ) from None
    functions = {
        name: value
        for name, value in inspect.getmembers(module, callable)
        if inspect.iscoroutinefunction(value) == is_async
        and (is_async or inspect.isfunction(inspect.unwrap(value)))
    }
    if name not in functions:
        kind = f"async function '{name}'" if is_async else f"function '{name}' that is not async"
        raise manifest.fault(field, message=f"{place} has no {kind}. {nearest(name, functions)}")
    return functions[name], sources


def place_of(error: BaseException) -> str | None:
    """The last line of the user's own code that the error passed through, as file:line."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if not (frame.filename.startswith("<frozen") or is_library(path)):
            # A results folder keeps this text, and must not name its user's home.
            shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path.name
            return f"{shown}:{frame.lineno}"
    return None


def bind_parameters(
    function: Callable[..., Any], manifest: Manifest, field: str, roles: Iterable[str] = ()
) -> dict[str, Any]:
    """The manifest's `parameters`, checked by name and type, with those annotated `Mode` made into one."""
    accepted = dict(list(inspect.signature(function).parameters.items())[1:])
    parameters = dict(manifest.fields.get("parameters", {}))
    given = {"roles": roles, "prompts": manifest.fields.get("prompts", {}), "parameters": parameters}
    for section, names in given.items():
        for name in names:
            if name not in accepted:
                raise manifest.fault(
                    section, name, message=f"the {field} takes no '{name}'. {nearest(name, accepted)}"
                )
    for name, parameter in accepted.items():
        if parameter.default is parameter.empty and not any(name in names for names in given.values()):
            sections = "parameters, prompts or roles" if roles else "parameters"
            raise manifest.fault(
                "parameters", name, message=f"missing. Give it under {sections}, or a default in the {field}."
            )
    try:
        hints = get_type_hints(function)
    except NameError as error:
        raise manifest.fault(
            field, message=f"its annotations cannot be read: {error}. Import it outside TYPE_CHECKING."
        ) from None
    for name, value in parameters.items():
        expected = hints.get(name, Any)
        if isinstance(value, str) and get_origin(expected) in (Sequence, Collection, Iterable):
            raise manifest.fault(
                "parameters", name, message=f"{value!r} is one text, where a list is needed."
            )
        try:
            check_type(
                value,
                str | int if expected is Mode else expected,
                collection_check_strategy=CollectionCheckStrategy.ALL_ITEMS,
            )
        except TypeCheckError as error:
            raise manifest.fault("parameters", name, message=f"{value!r} is not valid: {error}.") from None
        if expected is Mode:
            if isinstance(value, bool) or (isinstance(value, int) and value < 0):
                raise manifest.fault(
                    "parameters", name, message=f"{value!r} is neither a mode's name nor a budget."
                )
            parameters[name] = Mode.parse(value)
    return parameters
