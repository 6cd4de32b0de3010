"""`study.json`: what a results folder was meant to hold, so that it can be verified on its own."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, NonNegativeInt, with_config
from typing_extensions import TypedDict

from hrbench.base import limits
from hrbench.base.files import MADE_AGAIN, read_json, write_json
from hrbench.base.price import Price
from hrbench.base.typed_records import as_record
from hrbench.claims.quantities import Cell
from hrbench.errors import InputError
from hrbench.results.setting_differences import of_cell
from hrbench.results.stopping import Stopping

FORMAT = 2
"""The format of the whole results folder: this file, the tables and the verdicts."""
FILE_NAME = "study.json"


# The parts of a description's open mappings that verdicts depend on. The others are only shown.
class _Provenance(TypedDict, total=False):
    dataset: str
    weights: dict[str, Any] | None
    served_by: list[str]
    judged_by: list[str]
    providers: list[str]
    judge_providers: list[str]
    max_tokens: int | None


@with_config(ConfigDict(extra="forbid"))
class _Baselines(TypedDict, total=False):
    default: str
    think: str
    no_think: str
    stand_ins: dict[str, str | None]
    trained_from: dict[str, str | None]


class _StudySettings(TypedDict):
    seed: int
    uncharged: list[str]


@dataclass(frozen=True)
class RunInfo:
    model: str
    method: str
    dataset: str
    repeat: NonNegativeInt
    basis: str | None
    """Why the study has this run: `paper`, `inferred` or `calibration`."""
    problems: NonNegativeInt | None
    """How many problems the run should have. None while its dataset's size is unknown."""
    failure: str | None = None
    notes: tuple[str, ...] = ()
    """Known departures that touch this run, one sentence each."""
    flag: str | None = None
    """A warning to show wherever the run appears."""
    provenance: Mapping[str, Any] = field(default_factory=dict)
    """Manifests' digest, weights, dataset digest, engine, served names, hardware, commit and packages."""
    failed_problems: tuple[str, ...] = ()
    """The ids of the failed problems. They count among `problems`, and have no row."""
    chosen: bool = False
    """True if an imported log says that its problems were picked by their ids."""
    fault: str | None = None
    """A digest that runs share if they failed for one cause, on whichever problems."""
    from_larger: bool = False
    """True if an imported log is of a larger dataset than the manifest's, and has problems that it lacks."""
    shuffled: bool = False
    """True if an imported log says that its problems were shuffled, so that a limit took a random part."""

    @property
    def cell(self) -> Cell:
        return Cell(self.model, self.method, self.dataset)

    @property
    def key(self) -> tuple[str, str, str, int]:
        return *self.cell, self.repeat


@dataclass(frozen=True)
class ModelInfo:
    name: str
    about: str = field(default="", kw_only=True)
    billion_parameters: int | float | None = None
    replaced_by: str | None = None
    price: Price | None = None


@dataclass(frozen=True)
class MethodInfo:
    name: str
    about: str = field(default="", kw_only=True)
    family: str
    """`baseline`, `prompting`, `routing`, `speculation` or `other`."""
    regime: str
    """`training_free`, `sft`, `dpo` or `grpo`."""
    citation: str | None = None
    """The paper that an external method comes from."""
    fidelity: str | None = None
    """`original` or `approximation`, for external methods."""
    differs: str | None = None
    """What differs from the original, in one line."""
    sweep: str | None = None
    """The id of the swept method that this method is one value of."""
    swept: Mapping[str, Any] = field(default_factory=dict)
    """The parameters that the method's id sets."""
    from_python: bool = False
    """True for a function that was passed as an object, as from a notebook."""


@dataclass(frozen=True)
class DatasetInfo:
    name: str
    about: str = field(default="", kw_only=True)
    domain: str
    size: NonNegativeInt | None
    """The number of its problems before any `limit`."""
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
class ResultsDescription:
    study: str
    about: str
    command: tuple[str, ...]
    """The `hrbench` arguments that name the study and its overrides, without selectors."""
    selectors: Mapping[str, Any]
    """The selectors in force. Each is a list, except `limit`, which is a number."""
    overrides: tuple[str, ...]
    """Settings changed on the command line, as `field=value`."""
    average_over: tuple[str, ...]
    """The datasets that the dataset `average` is the mean of, selected or not."""
    runs: tuple[RunInfo, ...]
    """The selected runs, failed ones included."""
    models: Mapping[str, ModelInfo]
    methods: Mapping[str, MethodInfo]
    datasets: Mapping[str, DatasetInfo]
    """The models, methods and datasets are those of the whole study, selected or not."""
    tables: Mapping[str, TableInfo]
    reference: str | None
    """The name of a folder of `reference_results`, or a path from the results folder."""
    held_to_numbers: bool = True
    """If false, the distance from the reference numbers is shown and fails nothing."""
    training: Mapping[str, list[dict[str, int | float]]] = field(default_factory=dict)
    """For each `model/recipe`, the metrics of each logged step: `step`, `loss`, `reward` and others."""
    baselines: Mapping[str, Any] = field(default_factory=dict)
    report: Mapping[str, Any] = field(default_factory=dict)
    """`baselines` and `report` are the study's own changes to the defaults."""
    settings: Mapping[str, Any] | None = None
    """The resolved settings that decided the runs, under `study`, `models`, `methods` and `datasets`."""
    checksums: Mapping[str, str] | None = None
    """The digest of each run's rows in `problems.csv`, together with the stopping rule."""
    stopping: Stopping | None = None
    """The rule and the looks, if `settle` made the results."""
    format: int = FORMAT

    @classmethod
    def without_study(cls, about: str, runs: Iterable[RunInfo], datasets: Mapping[str, DatasetInfo]) -> Self:
        """Describes an import or a table. A dataset that `datasets` lacks is known only by its name."""
        runs = tuple(runs)
        return cls(
            study="",
            about=about,
            command=(),
            selectors={},
            overrides=(),
            average_over=(),
            runs=runs,
            models={run.model: ModelInfo(run.model) for run in runs},
            methods={run.method: MethodInfo(run.method, "", "") for run in runs},
            datasets={run.dataset: DatasetInfo(run.dataset, "", None) for run in runs} | dict(datasets),
            tables={},
            reference=None,
        )

    @property
    def imported(self) -> bool:
        """True for an import or a table, which belong to no study."""
        return not self.study

    def is_greedy(self, cell: Cell) -> bool:
        """True if a run is known to have temperature 0, so that its repeats differ only by rounding."""
        if not self.settings:
            return any(run.provenance.get("temperature") == 0 for run in self.runs if run.cell == cell)
        method = of_cell(self.settings, cell)["method"]
        samplings = (method["sampling"], *method["sampling"].get("modes", {}).values())
        is_cold = all(each.get("temperature") == 0 for each in samplings)
        return is_cold and not has_own_temperature(method.get("parameters", {}))

    def cap(self, cell: Cell) -> float:
        """The most tokens that one reply of a run could have, or 0 if that was not recorded."""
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


def has_own_temperature(parameters: Mapping[str, Any]) -> bool:
    """True if a method samples whatever its study's temperature is, as those that vote do."""
    return any(value for name, value in parameters.items() if name.endswith("temperature"))


def write_description(folder: Path, description: ResultsDescription) -> None:
    write_json(folder / FILE_NAME, {"format": description.format, **asdict(description)})


def check_format(folder: Path) -> dict[str, Any]:
    """Refuses a folder that a newer hrbench wrote. Gives the fields of `study.json`, if it can be read."""
    path, fields = folder / FILE_NAME, dict[str, Any]()
    with suppress(InputError):
        fields = read_json(path, MADE_AGAIN)
    if isinstance(found := fields.get("format"), int) and found > FORMAT:
        raise InputError(f"{path}: format {found} is newer than {FORMAT}. Upgrade hrbench to open it.")
    return fields


def read_description(folder: Path) -> ResultsDescription:
    """The description as it is stored. Whatever judges or shows results calls `open_results` instead."""
    check_format(folder)
    description: ResultsDescription = read_json(folder / FILE_NAME, MADE_AGAIN, _checked)
    return description


def _checked(fields: Mapping[str, Any]) -> ResultsDescription:
    """Builds a description, and checks the mappings that its field types leave open."""
    description = as_record(ResultsDescription, fields)
    limits.RUNS.check(FILE_NAME, len({run.cell for run in description.runs}))
    selectors, settings = dict(description.selectors), description.settings
    as_record(int, selectors.pop("limit", 0))
    as_record(dict[str, list[str]], selectors)
    as_record(_Baselines, description.baselines)
    if settings:
        as_record(_StudySettings, settings["study"])
        as_record(dict[str, dict[str, Any]], settings["datasets"])
        as_record(dict[str, dict[str, Any]], settings.get("sampling", {}))
    tables = description.tables.values()
    for kind in Cell._fields:
        used, infos = {getattr(run, kind) for run in description.runs}, getattr(description, f"{kind}s")
        if unknown := used.union(*(getattr(table, f"{kind}s") for table in tables)) - infos.keys():
            raise ValueError(f"{kind}s: {min(unknown)} is not described")
    for run in description.runs:
        as_record(_Provenance, run.provenance)
        if settings:
            description.cap(run.cell)
            description.is_greedy(run.cell)
            if not all(isinstance(part, dict) for part in of_cell(settings, run.cell).values()):
                raise ValueError(f"settings: those of {' '.join(run.cell)} are not a mapping")
    return description
