"""`study.json`: what a results folder was meant to hold, so that it can be verified on its own."""

import dataclasses
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from hrbench.base.files import MADE_AGAIN, read_text, write_json
from hrbench.errors import WITHHELD, InputError
from hrbench.results.field_types import typed
from hrbench.results.settings import of_cell

FORMAT = 1
"""Of the whole results folder: this file, the tables and the verdicts."""
FILE_NAME = "study.json"

T = TypeVar("T")


@dataclass(frozen=True)
class RunInfo:
    model: str
    method: str
    dataset: str
    repeat: int
    basis: str | None
    """Why the study has this run: `paper`, `inferred` or `calibration`."""
    problems: int | None
    """How many problems it should have. None for a dataset of undeclared size that is not loaded yet."""
    failure: str | None = None
    notes: tuple[str, ...] = ()
    """Known departures that touch this run, one sentence each."""
    flag: str | None = None
    """A warning to show wherever the run appears."""
    provenance: Mapping[str, Any] = field(default_factory=dict)
    """Manifests' digest, weights, dataset digest, engine, served names, hardware, commit and packages."""
    failed_problems: tuple[str, ...] = ()
    """Their ids. They count among `problems`, and have no row."""

    @property
    def cell(self) -> tuple[str, str, str]:
        return self.model, self.method, self.dataset


@dataclass(frozen=True)
class ModelInfo:
    name: str
    about: str = field(default="", kw_only=True)
    billion_parameters: float | None = None
    replaced_by: str | None = None


@dataclass(frozen=True)
class MethodInfo:
    name: str
    about: str = field(default="", kw_only=True)
    family: str
    """`baseline`, `prompting`, `routing`, `speculation` or `other`."""
    regime: str
    """`training_free`, `sft`, `dpo` or `grpo`."""
    citation: str | None = None
    """Set for external methods only."""
    fidelity: str | None = None
    """`original` or `approximation`, for external methods."""
    differs: str | None = None
    """What differs from the original, in one line."""
    sweep: str | None = None
    """The id of the method that this is one value of."""
    swept: Mapping[str, Any] = field(default_factory=dict)
    """The parameters that its id sets."""


@dataclass(frozen=True)
class DatasetInfo:
    name: str
    about: str = field(default="", kw_only=True)
    domain: str
    size: int | None
    """Its problems before any `limit`."""
    confidential: bool = False
    replaced_by: str | None = None


@dataclass(frozen=True)
class TableInfo:
    title: str
    models: tuple[str, ...]
    methods: tuple[str, ...]
    datasets: tuple[str, ...]
    columns: tuple[str | Mapping[str, str], ...] = ()


@dataclass(frozen=True)
class Description:
    study: str
    about: str
    command: tuple[str, ...]
    """The `hrbench` arguments that name the study and its overrides, without selectors."""
    selectors: Mapping[str, Any]
    """Those in force. Each is a list, but for `limit`, which is a number."""
    overrides: tuple[str, ...]
    """Settings changed on the command line, as `field=value`."""
    average_over: tuple[str, ...]
    """The datasets that the dataset `average` is the mean of, selected or not."""
    runs: tuple[RunInfo, ...]
    """The selected runs, failed ones included."""
    models: Mapping[str, ModelInfo]
    methods: Mapping[str, MethodInfo]
    datasets: Mapping[str, DatasetInfo]
    """These three cover the whole study, selected or not."""
    tables: Mapping[str, TableInfo]
    reference: str | None
    """The name of a folder of `reference_results`, or a path from the results folder."""
    held_to_numbers: bool = True
    """If false, the distance from the reference numbers is shown and fails nothing."""
    training: Mapping[str, list[dict[str, float]]] = field(default_factory=dict)
    """For each `model/recipe`, the metrics of each logged step: `step`, `loss`, `reward` and others."""
    baselines: Mapping[str, Any] = field(default_factory=dict)
    report: Mapping[str, Any] = field(default_factory=dict)
    """These two are the study's own changes to the defaults."""
    settings: Mapping[str, Any] | None = None
    """All that decided the runs, resolved: of the `study`, and of its `models`, `methods` and `datasets`."""
    checksums: Mapping[str, str] | None = None
    """Of each run's rows in `problems.csv`. Version 0.1 recorded neither these nor the settings."""
    causes_withheld: bool = False
    """Whether a failure was recorded without what may quote a confidential dataset. Version 0.2 kept that."""

    @property
    def imported(self) -> bool:
        """Whether `hrbench import` wrote the folder, which then belongs to no study."""
        return not self.study

    def cap(self, cell: tuple[str, str, str]) -> float:
        """On the tokens of one reply of a run. It is 0 if it was not recorded."""
        if not self.settings:
            logged = (run.provenance.get("max_tokens") or 0 for run in self.runs if run.cell == cell)
            return float(max(logged, default=0))
        own = of_cell(self.settings, cell)
        cap, model = own["method"]["sampling"]["max_tokens"], own["model"]
        if not model["hosted"]:
            return float(cap)
        # What a manifest sends to a host takes the place of the study's cap, or comes on top of it.
        sent = [model["hosted"]["fields"], *model["modes"].values()]
        caps = [fields.get(name) or 0 for fields in sent for name in ("max_tokens", "max_completion_tokens")]
        return float(max(cap, *caps) + max(fields.get(model["budget"]["argument"]) or 0 for fields in sent))


def write_description(folder: Path, description: Description) -> None:
    write_json(folder / FILE_NAME, {"format": FORMAT, **dataclasses.asdict(description)})


class Damaged(InputError):
    pass


def check_format(folder: Path) -> None:
    """Refuse a folder that a newer hrbench wrote, before any of its files is read or replaced."""
    if (folder / FILE_NAME).exists():
        with suppress(Damaged):
            _read_fields(folder / FILE_NAME)


def read_description(folder: Path) -> Description:
    path = folder / FILE_NAME
    fields = _read_fields(path)
    try:
        fields["runs"] = [_build(RunInfo, run) for run in fields["runs"]]
        kinds = {"models": ModelInfo, "methods": MethodInfo, "datasets": DatasetInfo, "tables": TableInfo}
        for name, kind in kinds.items():
            fields[name] = {key: _build(kind, item) for key, item in fields[name].items()}
        if not fields.get("causes_withheld"):
            secret = {id for id, info in fields["datasets"].items() if info.confidential}
            fields["runs"] = [
                dataclasses.replace(run, failure=WITHHELD) if run.failure and run.dataset in secret else run
                for run in fields["runs"]
            ]
        description = _build(Description, fields)
        for run in description.runs if description.settings else ():
            description.cap(run.cell)
            if not all(isinstance(part, dict) for part in of_cell(fields["settings"], run.cell).values()):
                raise TypeError(f"the settings of {' '.join(run.cell)}")
        return description
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise _damaged(path, error) from None


def _read_fields(path: Path) -> dict[str, Any]:
    try:
        fields = dict(json.loads(read_text(path)))
        if (found := fields.pop("format")) > FORMAT:
            raise InputError(f"{path}: format {found} is newer than {FORMAT}. Upgrade hrbench to open it.")
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(path, error) from None
    return fields


def _damaged(path: Path, error: Exception) -> InputError:
    return Damaged(f"{path}: damaged ({error!r}). {MADE_AGAIN}")


def _build(kind: Callable[..., T], fields: Mapping[str, Any]) -> T:
    frozen = {key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()}
    return typed(kind(**frozen))
