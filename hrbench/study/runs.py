"""Runs, and the grids that a study declares them in."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from typing import Any, Self

from hrbench.claims.quantities import Cell
from hrbench.manifests.catalog import Manifest
from hrbench.manifests.method_names import MethodName, base_of

AXES = {"models": "model", "methods": "method", "datasets": "dataset"}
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

    @property
    def cell(self) -> Cell:
        return Cell(self.model, self.method, self.dataset)

    def __str__(self) -> str:
        return f"{self.model}/{self.method}/{self.dataset}/{self.repeat}"


@dataclass(frozen=True)
class Scope:
    """A filter on a study's runs. An empty axis means all, and a method includes its sweep."""

    models: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Self:
        return cls(*(tuple(fields.get(axis, ())) for axis in AXES))

    def __contains__(self, run: Run) -> bool:
        method = run.method if run.method in self.methods else base_of(run.method)
        axes = ((run.model, self.models), (method, self.methods), (run.dataset, self.datasets))
        return all(not allowed or value in allowed for value, allowed in axes)


@dataclass(frozen=True)
class Grid:
    """A block of a study's runs, with one run for every combination of its axes."""

    models: tuple[str, ...]
    methods: tuple[MethodName, ...]
    datasets: tuple[str, ...]
    repeats: tuple[int, ...] = (0,)
    basis: str | None = None
    run_as: str | None = None

    @property
    def axes(self) -> dict[str, tuple[str, ...]]:
        methods = tuple(name.id for name in self.methods)
        return {"models": self.models, "methods": methods, "datasets": self.datasets}


def read_grids(study: Manifest) -> dict[str, Grid]:
    return {
        name: Grid(
            tuple(grid["models"]),
            tuple(
                value
                for text in grid["methods"]
                for method in MethodName.parse(text)
                for value in method.swept(grid.get("sweep", {}))
            ),
            tuple(grid.get("datasets", study.fields.get("datasets", ()))),
            tuple(range(count) if isinstance(count := grid.get("repeats", 1), int) else count),
            grid.get("basis"),
            grid.get("run_as"),
        )
        for name, grid in study.fields.get("runs", {}).items()
    }


def expand(study: Manifest, grids: Mapping[str, Grid]) -> tuple[Run, ...]:
    count = sum(prod(map(len, grid.axes.values())) * len(grid.repeats) for grid in grids.values())
    _check_count(study, "runs", count)
    declared: dict[Run, str] = {}
    for name, grid in grids.items():
        for (model, method, dataset), repeat in product(product(*grid.axes.values()), grid.repeats):
            run = Run(model, method, dataset, repeat, grid.basis)
            if declared.setdefault(run, name) != name:
                raise study.fault(
                    "runs", name, message=f"{run} is also in the grid '{declared[run]}'. Declare it once."
                )
    if not (repeats := study.fields.get("repeats")):
        return tuple(declared)
    _check_count(study, "repeats", len({run.cell for run in declared}) * repeats)
    # A run that a grid declares keeps that grid's basis.
    own = {run: run for run in declared}
    return tuple(own.get(run, run) for run in repeated(declared, lambda _: repeats))


def repeated(runs: Iterable[Run], repeats: Callable[[Run], int]) -> tuple[Run, ...]:
    """The runs with so many repeats each, in the place of their own."""
    firsts = dict.fromkeys(replace(run, repeat=0) for run in runs)
    return tuple(replace(run, repeat=repeat) for run in firsts for repeat in range(repeats(run)))


def _check_count(study: Manifest, field: str, count: int) -> None:
    if count > MAX_RUNS:
        message = f"expands to {count:,} runs, and a study holds at most {MAX_RUNS:,}."
        raise study.fault(field, message=message)


def distinct(runs: Iterable[Run], axis: str) -> tuple[str, ...]:
    """The models, methods, datasets or bases of some runs, in order."""
    return tuple(dict.fromkeys(value for run in runs if (value := getattr(run, axis))))
