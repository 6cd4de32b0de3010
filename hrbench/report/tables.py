"""A study's tables: models and methods down, and estimates with their intervals across."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from hrbench.claims.quantities import AVERAGE, METRICS, Cell, Form, Quantity, show
from hrbench.report.layout import layout_of
from hrbench.results.study_json import TableInfo
from hrbench.verify.verification import Verification


@dataclass(frozen=True)
class MetricColumn:
    heading: str
    dataset: str
    metric: str


@dataclass(frozen=True)
class Entry:
    metric: str
    value: float
    interval: tuple[float, float] | None
    published: str | None
    in_doubt: bool = False
    """True if the published value is doubted, or may be another variant's."""

    @property
    def text(self) -> str:
        return show(self.value, self.metric)

    @property
    def ends(self) -> list[str]:
        return [show(end, self.metric) for end in self.interval or ()]

    def columns(self, name: str) -> dict[str, float | None]:
        """The value and its interval as columns of a figure's CSV."""
        low, high = self.interval or (None, None)
        return {name: self.value, f"{name}_low": low, f"{name}_high": high}


@dataclass(frozen=True)
class MethodRow:
    model: str
    method: str
    entries: Sequence[Entry | None]
    notes: Sequence[str]


@dataclass(frozen=True)
class ReportTable:
    id: str
    title: str
    caption: str
    columns: Sequence[MetricColumn]
    rows: Sequence[MethodRow]

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for row in self.rows for note in row.notes))

    @property
    def has_doubt(self) -> bool:
        return any(entry.in_doubt for row in self.rows for entry in row.entries if entry)

    def to_frame(self) -> pd.DataFrame:
        """The table in long form, one row a value, so that every table's CSV has the same columns."""
        return pd.DataFrame(
            {
                "model": row.model,
                "method": row.method,
                "dataset": column.dataset,
                "metric": column.metric,
                "value": entry.value,
                "low": entry.interval and entry.interval[0],
                "high": entry.interval and entry.interval[1],
                "published": entry.published,
                "notes": " ".join(row.notes),
            }
            for row in self.rows
            for column, entry in zip(self.columns, row.entries, strict=True)
            if entry
        ).round(3)


class Entries:
    """The value, interval and published value of any quantity that the results can give."""

    def __init__(self, verification: Verification) -> None:
        self._estimator = verification.estimator
        self._description = verification.description
        self.layout = layout_of(verification.description)
        self.models = list(dict.fromkeys(run.model for run in self._description.runs))
        self._found: dict[Quantity, Entry | None] = {}
        self._published: dict[Quantity, tuple[str, bool]] = {}
        for each in sorted(verification.numbers, key=lambda each: not each.number.value.is_range):
            unsure = bool(each.number.doubt or each.number.alternatives)
            self._published[each.number.quantity] = each.number.value.text + ("?" if unsure else ""), unsure

    def get(self, model: str, method: str, dataset: str, metric: str) -> Entry | None:
        quantity = Quantity(model, method, dataset, metric, self._estimator.samples.baselines)
        if quantity not in self._found:
            self._found[quantity] = self._entry(quantity)
        return self._found[quantity]

    def datasets(self, *models: str) -> list[str]:
        return list(dict.fromkeys(run.dataset for run in self._description.runs if run.model in models))

    def flags(self, models: Iterable[str], methods: Iterable[str], datasets: Iterable[str]) -> list[str]:
        planned = self._estimator.samples.planned
        cells = map(Cell._make, itertools.product(models, methods, datasets))
        return list(dict.fromkeys(run.flag for cell in cells for run in planned.get(cell, ()) if run.flag))

    def dagger(self, models: Iterable[str], method: str, datasets: Iterable[str]) -> str:
        """What follows a flagged method's name in a plot."""
        return "†" if self.flags(models, [method], datasets) else ""

    def _entry(self, quantity: Quantity) -> Entry | None:
        samples = self._estimator.samples
        if quantity.fault() or samples.lacks([quantity]):
            return None
        if quantity.baseline and samples.cells(quantity) == samples.cells(quantity, quantity.baseline):
            return None
        value = self._estimator.value(quantity)
        if not math.isfinite(value):
            return None
        published, in_doubt = self._published.get(quantity, (None, False))
        return Entry(quantity.metric, value, self._estimator.interval(quantity), published, in_doubt)

    def mean_of(self, datasets: Sequence[str]) -> str:
        """The dataset name for their mean. It is `average` only if the study's average is meant."""
        whole = len(datasets) > 1 and set(datasets) == set(self._description.average_over)
        return AVERAGE if whole else "+".join(datasets)


def build_tables(verification: Verification, entries: Entries) -> list[ReportTable]:
    """Each table of the study as far as the selection fills it, or one of all the runs."""
    description = verification.description
    named = description.selectors.get("table") or description.tables
    tables = [
        build_table(key, info, verification, entries)
        for key, info in description.tables.items()
        if key in named
    ]
    everything = TableInfo(
        "All runs", *(tuple(ids) for ids in (description.models, description.methods, description.datasets))
    )
    filled = [table for table in tables if table.rows] or [
        build_table("results", everything, verification, entries)
    ]
    return [table for table in filled if table.rows]


def build_table(key: str, info: TableInfo, verification: Verification, entries: Entries) -> ReportTable:
    planned = verification.estimator.samples.planned
    cells = [
        cell
        for cell in planned
        if cell.model in info.models and cell.method in info.methods and cell.dataset in info.datasets
    ]
    datasets = [name for name in info.datasets if any(cell.dataset == name for cell in cells)]
    pairs = {cell[:2] for cell in cells}
    defaults = entries.layout["columns"]
    wanted = info.columns or defaults.get(key, defaults["default"])
    columns = [column for each in wanted for column in _columns(each, datasets, verification, entries)]
    # On one dataset, its column and that of the mean are the same.
    columns = list({(column.dataset, column.metric): column for column in columns}.values())
    methods = info.methods
    if any(METRICS[column.metric].against_training_free for column in columns):
        trained_from = verification.names.baselines.trained_from
        methods = _by_start(methods, trained_from)
        # A default layout that is about training would only repeat another table if nothing was trained.
        if not (info.columns or any(method in trained_from for _, method in pairs)):
            methods = ()
    grid = {
        (model, method): [entries.get(model, method, each.dataset, each.metric) for each in columns]
        for model in info.models
        for method in methods
        if (model, method) in pairs
    }
    for (_, method), row in grid.items():
        for index, column in enumerate(columns):
            if not _applies(column.metric, method, verification):
                row[index] = None
    used = [index for index in range(len(columns)) if any(row[index] for row in grid.values())]
    rows = [
        MethodRow(
            model,
            method,
            [row[index] for index in used],
            [*entries.flags([model], [method], datasets), *_notes(model, method, datasets, verification)],
        )
        for (model, method), row in grid.items()
        if used
    ]
    shown = ", ".join(verification.names.show("dataset", name) for name in datasets)
    columns = [columns[index] for index in used]
    whole = [column.dataset == entries.mean_of(datasets) for column in columns]
    scope = "On"
    if len(datasets) > 1 and any(whole):
        which = "Each value" if all(whole) else "Unless its column names a dataset or a domain, a value"
        scope = f"{which} is the unweighted mean over"
    kinds = [METRICS[column.metric] for column in columns]
    caption = f"{scope} {shown}."
    if any(not isinstance(each, str) and each["by"] == "domain" for each in wanted):
        domains = (
            f"{domain} ({', '.join(verification.names.show('dataset', name) for name in members)})"
            for domain, members in _domains(datasets, verification, entries).items()
        )
        caption += f" A domain is the unweighted mean of its datasets: {', '.join(domains)}."
    caption += " Tokens are means per problem, gains are in points, and the rest is in percent."
    if any(kind.form is not Form.LEVEL and not kind.against_training_free for kind in kinds):
        samples = verification.estimator.samples
        baselines = dict.fromkeys(samples.stand_in(row.model, samples.baselines.default) for row in rows)
        against = " or ".join(verification.names.show("method", name) for name in baselines)
        caption += f" The baseline is {against}."
    caption += " Intervals are 95%, over the choice of problems."
    if verification.stopping:
        caption += " The answers were generated until a claim had a verdict, which biases these values."
    return ReportTable(key, info.title, caption, columns, rows)


def _columns(
    wanted: str | Mapping[str, str], datasets: Sequence[str], verification: Verification, entries: Entries
) -> Iterator[MetricColumn]:
    """A metric's column for the mean over the datasets, or its columns by dataset or domain."""
    if isinstance(wanted, str):
        yield MetricColumn(METRICS[wanted].label.capitalize(), entries.mean_of(datasets), wanted)
        return
    metric, label = wanted["metric"], METRICS[wanted["metric"]].label
    if wanted["by"] == "domain":
        for domain, members in _domains(datasets, verification, entries).items():
            yield MetricColumn(f"{domain}: {label}", "+".join(members), metric)
    else:
        for name in datasets:
            shown = verification.names.show("dataset", name)
            yield MetricColumn(shown if metric == "accuracy" else f"{shown}: {label}", name, metric)


def _domains(datasets: Sequence[str], verification: Verification, entries: Entries) -> dict[str, list[str]]:
    """The datasets under each domain's name."""
    domains: dict[str, list[str]] = {}
    for name in datasets:
        domain = verification.description.datasets[name].domain
        domains.setdefault(entries.layout["domains"].get(domain, domain), []).append(name)
    return domains


def _by_start(methods: Sequence[str], trained_from: Mapping[str, str]) -> tuple[str, ...]:
    """Sorts methods so that each trained one follows the method that it starts from."""
    start = {method: trained_from.get(method, method) for method in methods}
    order = list(start.values())
    return tuple(sorted(methods, key=lambda name: (order.index(start[name]), name in trained_from)))


def _applies(metric: str, method: str, verification: Verification) -> bool:
    """False for a share that the method cannot have, such as escalations without speculation."""
    family = verification.description.methods[method].family
    if metric.startswith("escalated"):
        return family in ("speculation", "other")
    return family in ("routing", "prompting", "other") or not metric.startswith("routed")


def _notes(model: str, method: str, datasets: Sequence[str], verification: Verification) -> Iterator[str]:
    samples, info = verification.estimator.samples, verification.description.methods[method]
    cells = [cell for name in datasets if (cell := Cell(model, method, name)) in samples.planned]
    if info.fidelity == "approximation":
        yield f"{info.name} is an approximation. {info.differs or ''}".strip()
    elif info.fidelity:
        yield (
            f"{info.name} is the original algorithm. {info.differs}"
            if info.differs
            else "The original algorithm."
        )
    if any(cell not in samples.by_cell for cell in cells):
        yield "Some of its runs failed or are incomplete."
    elif any(samples.by_cell[cell].partial for cell in cells):
        yield f"On only {sum(samples.by_cell[cell].problems for cell in cells):,} of the problems."
    if repeated := [
        f"{sample.repeats} repeats on {verification.names.show('dataset', cell.dataset)}"
        for cell in cells
        if (sample := samples.by_cell.get(cell)) and sample.repeats > 1
    ]:
        yield f"The mean of {', '.join(repeated)}."
    if (failed := samples.failures(cell for cell in cells if cell in samples.by_cell)).answers:
        yield f"{failed}, with no score."
    baseline = samples.stand_in(model, samples.baselines.default)
    pairs = [(cell, cell._replace(method=baseline)) for cell in cells]
    if method != baseline and all(
        set(pair) <= set(samples.by_cell) and samples.same_generations(*pair) for pair in pairs
    ):
        name = verification.names.show("method", samples.baselines.default)
        yield f"Made of the same generations as {name}."
