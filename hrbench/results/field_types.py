"""Checks a record that was read from a file, which may be a stranger's, against its annotations."""

from functools import cache
from types import UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin

T = TypeVar("T")


def typed(record: T) -> T:
    """It looks inside a tuple, and inside no other collection."""
    for name, kind in type(record).__annotations__.items():
        if not _fits(getattr(record, name), kind):
            raise TypeError(f"{name} is not of type {kind.__name__ if isinstance(kind, type) else kind}")
    return record


def _fits(value: object, kind: Any) -> bool:
    if not isinstance(value, _classes(kind)):
        return False
    return not isinstance(value, tuple) or all(_fits(each, get_args(kind)[0]) for each in value)


@cache
def _classes(kind: Any) -> tuple[type, ...]:
    if isinstance(kind, UnionType):
        return tuple(each for part in get_args(kind) for each in _classes(part))
    if get_origin(kind) is Literal:
        return (str,)
    return (int, float) if kind is float else (get_origin(kind) or kind,)
