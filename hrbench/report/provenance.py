"""What the runs were made with, with each fact said once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from hrbench.results.names import KINDS, Names
from hrbench.results.study_json import RunInfo
from hrbench.text.blocks import counted

T = TypeVar("T")


def by_fact(runs: Sequence[RunInfo], facts: Callable[[RunInfo], Iterable[T]], names: Names) -> dict[T, str]:
    """Each fact about some of the runs, and those runs in words."""
    users: dict[T, list[RunInfo]] = defaultdict(list)
    for run in runs:
        for fact in dict.fromkeys(facts(run)):
            users[fact].append(run)
    return {fact: _scope(own, runs, names) for fact, own in users.items()}


def provenance_of(run: RunInfo) -> Iterator[tuple[str, str]]:
    # Every run has a digest of its manifests, which would fill pages. They stay in study.json.
    return _flatten("", {"basis": run.basis, **run.provenance, "manifests": None})


def _flatten(name: str, value: object) -> Iterator[tuple[str, str]]:
    """Yields nested values under their innermost name, so that roles with the same weights share a row."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _flatten(str(key), item)
    elif name == "coefficients" and isinstance(value, list | tuple):
        yield name, ", ".join(map(str, value))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _flatten(name, item)
    elif value is not None:
        yield name, str(value)


def _scope(runs: Sequence[RunInfo], everything: Sequence[RunInfo], names: Names) -> str:
    if len(runs) == len(everything):
        return "all runs"
    limits = []
    for axis in KINDS:
        ids = dict.fromkeys(getattr(run, axis) for run in runs)
        if len(ids) <= 4 and len(ids) < len({getattr(run, axis) for run in everything}):
            limits.append(", ".join(names.show(axis, id) for id in ids))
    return counted(len(runs), "run") + (f" of {'; '.join(limits)}" if limits else "")
