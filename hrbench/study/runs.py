"""Runs, and the grids that a study declares them in."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product
from math import prod
from typing import Any, Self

from hrbench.manifests.catalog import Manifest

MAX_RUNS = 20_000


@dataclass(frozen=True)
class Run:
    model: str
    method: str
    dataset: str
    repeat: int = 0
    basis: str | None = field(default=None, compare=False)

    @property
    def key(self) -> tuple[str, str, str, int]:
        return self.model, self.method, self.dataset, self.repeat

    def __str__(self) -> str:
        return f"{self.model}/{self.method}/{self.dataset}/{self.repeat}"


@dataclass(frozen=True)
class Scope:
    """Some of a study's runs. An empty axis means all."""

    models: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Self:
        return cls(*(tuple(fields.get(axis, ())) for axis in ("models", "methods", "datasets")))

    def __contains__(self, run: Run) -> bool:
        axes = ((run.model, self.models), (run.method, self.methods), (run.dataset, self.datasets))
        return all(not allowed or value in allowed for value, allowed in axes)


def expand(study: Manifest) -> tuple[Run, ...]:
    grids = {
        name: (
            grid["models"],
            grid["methods"],
            grid.get("datasets", study.fields["datasets"]),
            grid.get("repeats", [0]),
        )
        for name, grid in study.fields["runs"].items()
    }
    if (count := sum(prod(map(len, axes)) for axes in grids.values())) > MAX_RUNS:
        raise study.fault(
            "runs", message=f"expands to {count:,} runs, and a study holds at most {MAX_RUNS:,}."
        )
    declared: dict[Run, str] = {}
    for name, axes in grids.items():
        for model, method, dataset, repeat in product(*axes):
            run = Run(model, method, dataset, int(repeat), study.fields["runs"][name].get("basis"))
            if declared.setdefault(run, name) != name:
                raise study.fault(
                    "runs", name, message=f"{run} is also in the grid '{declared[run]}'. Declare it once."
                )
    return tuple(declared)


def distinct(runs: Iterable[Run], axis: str) -> tuple[str, ...]:
    """The models, methods, datasets or bases of some runs, in order."""
    return tuple(dict.fromkeys(value for run in runs if (value := getattr(run, axis))))
