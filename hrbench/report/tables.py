"""A study's tables: models and methods down, and estimates with their intervals across."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import pandas as pd

from hrbench.base.paths import REPORT_LAYOUT
from hrbench.claims.quantities import AVERAGE, METRICS, Cell, Form, Quantity, show
from hrbench.manifests.merging import patch
from hrbench.manifests.reading import read_yaml
from hrbench.reference.implications import Implications
from hrbench.results.study_json import TableInfo
from hrbench.verify.verification import Verification

Spot = tuple[float, float]
"""A cost and an accuracy."""
ON_FRONT = "On the Pareto front."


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
    """The reference value, with a question mark if it is doubted or may be another variant's."""

    @property
    def texts(self) -> list[str]:
        """The value, and then the ends of its interval."""
        return [show(each, self.metric) for each in (self.value, *(self.interval or ()))]

    def columns(self, *names: str) -> dict[str, float | None]:
        """The value and the ends of its interval, by default under the metric's name."""
        names = names or (self.metric, f"{self.metric}_low", f"{self.metric}_high")
        values = zip(names, (self.value, *(self.interval or (None, None))), strict=True)
        return {name: value and round(value, 9 if self.metric == "cost" else 3) for name, value in values}


@dataclass(frozen=True)
class MethodRow:
    model: str
    method: str
    entries: Sequence[Entry | None]
    notes: Sequence[str]
    on_front: bool = False

    def marks(self, notes: Sequence[str]) -> str:
        """The numbers of its notes among those of a table."""
        return ",".join(str(number) for number, note in enumerate(notes, 1) if note in self.notes)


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

    def to_frame(self) -> pd.DataFrame:
        """The table in long form, one row a value, so that every table's CSV has the same columns."""
        return pd.DataFrame(
            {"model": row.model, "method": row.method, "dataset": column.dataset, "metric": column.metric}
            | entry.columns("value", "low", "high")
            | {"published": entry.published, "notes": " ".join([*row.notes, *[ON_FRONT] * row.on_front])}
            for row in self.rows
            for column, entry in zip(self.columns, row.entries, strict=True)
            if entry
        )


def pareto_front(spots: Mapping[str, Spot]) -> list[str]:
    """The names of the points that no other beats on cost or accuracy without being worse on the other."""
    return [
        name
        for name, (cost, accuracy) in sorted(spots.items(), key=lambda item: item[1])
        if not any(c <= cost and a >= accuracy and (c, a) != (cost, accuracy) for c, a in spots.values())
    ]


class Entries:
    """The value, interval and published value of any quantity that the results can give, and their tables."""

    def __init__(self, verification: Verification) -> None:
        self.verification, self.samples = verification, verification.samples
        self.description, self.names = self.samples.description, self.samples.names
        self.layout = patch(read_yaml(REPORT_LAYOUT), self.description.report)
        self.models = list(dict.fromkeys(run.model for run in self.description.runs))
        self.get = cache(self._entry)
        numbers = sorted((each.number for each in verification.numbers), key=lambda n: not n.value.is_range)
        self._published = {n.quantity: n.value.text + "?" * bool(n.doubt or n.alternatives) for n in numbers}
        self.implied = Implications([each.number for each in verification.numbers if not each.number.doubt])

    def _entry(self, model: str, method: str, dataset: str, metric: str) -> Entry | None:
        quantity, samples = Quantity(model, method, dataset, metric, self.samples.baselines), self.samples
        if quantity.fault() or samples.lacks([quantity]) or not self._applies(metric, method):
            return None
        if quantity.baseline and samples.cells(quantity) == samples.cells(quantity, quantity.baseline):
            return None
        if not math.isfinite(value := (estimator := self.verification.estimator).value(quantity)):
            return None
        return Entry(metric, value, estimator.interval(quantity), self._published.get(quantity))

    def _applies(self, metric: str, method: str) -> bool:
        """False for a share that the method cannot have, such as escalations without speculation."""
        families = {"escalated": ["speculation"], "routed": ["routing", "prompting"]}.get(
            metric.split("_")[0]
        )
        return not families or self.description.methods[method].family in (*families, "other")

    def datasets(self, *models: str) -> list[str]:
        return list(dict.fromkeys(run.dataset for run in self.description.runs if run.model in models))

    def mean_of(self, datasets: Sequence[str]) -> str:
        """The dataset name for their mean. It is `average` only if the study's average is meant."""
        whole = len(datasets) > 1 and set(datasets) == set(self.description.average_over)
        return AVERAGE if whole else "+".join(datasets)

    def flags(self, models: Iterable[str], methods: Iterable[str], datasets: Iterable[str]) -> list[str]:
        return self.samples.flags(map(Cell._make, itertools.product(models, methods, datasets)))

    def name(self, models: Iterable[str], method: str, datasets: Iterable[str]) -> str:
        """A method's name in a plot, with a dagger if it is flagged."""
        return self.names.show("method", method) + "†" * bool(self.flags(models, [method], datasets))

    def cost_of(self, model: str, methods: Sequence[str], dataset: str) -> str:
        """The metric by which methods are ranked: money if it is known wherever tokens are."""
        money, tokens = (self.spots(model, methods, dataset, metric).keys() for metric in ("cost", "tokens"))
        return "cost" if money and money >= tokens else "tokens"

    def spots(self, model: str, methods: Sequence[str], dataset: str, cost: str) -> dict[str, Spot]:
        """The cost and accuracy of each method that has both, cheapest first."""
        pairs = {
            id: [self.get(model, id, dataset, metric) for metric in (cost, "accuracy")] for id in methods
        }
        spots = {id: (paid.value, right.value) for id, (paid, right) in pairs.items() if paid and right}
        return dict(sorted(spots.items(), key=lambda item: item[1]))

    def tables(self) -> list[ReportTable]:
        """Each table of the study as far as the selection fills it, or one of all the runs."""
        found = self.description
        named = found.selectors.get("table") or found.tables
        tables = [self.table(key, info) for key, info in found.tables.items() if key in named]
        if not any(table.rows for table in tables):
            everything = TableInfo("All runs", (*found.models,), (*found.methods,), (*found.datasets,))
            tables = [self.table("results", everything)]
        return [table for table in tables if table.rows]

    def table(self, key: str, info: TableInfo) -> ReportTable:
        wanted = map(Cell._make, itertools.product(info.models, info.methods, info.datasets))
        cells = [cell for cell in wanted if cell in self.samples.planned]
        datasets = [name for name in info.datasets if any(cell.dataset == name for cell in cells)]
        pairs, defaults = list(dict.fromkeys(cell[:2] for cell in cells)), self.layout["columns"]
        metrics = info.columns or defaults.get(key, defaults["default"])
        # On one dataset, its column and that of the mean are the same.
        every = {(c.dataset, c.metric): c for each in metrics for c in self._columns(each, datasets)}
        columns = list(every.values())
        if any(METRICS[column.metric].against_training_free for column in columns):
            pairs = self._by_start(pairs, info)
        columns = [c for c in columns if any(self.get(*pair, c.dataset, c.metric) for pair in pairs)]
        grid = {pair: [self.get(*pair, c.dataset, c.metric) for c in columns] for pair in pairs}
        rows = [MethodRow(*pair, row, [*self._notes(*pair, datasets)]) for pair, row in grid.items() if row]
        if key.partition("-")[0] in ("tradeoff", "tradeoffs"):
            rows = list(self._by_cost(rows, self.mean_of(datasets)))
        by_domain = any(not isinstance(each, str) and each["by"] == "domain" for each in metrics)
        return ReportTable(
            key, info.title, " ".join(self._caption(columns, rows, datasets, by_domain)), columns, rows
        )

    def _columns(self, wanted: str | Mapping[str, str], datasets: Sequence[str]) -> Iterator[MetricColumn]:
        """A metric's column for the mean over the datasets, or its columns by dataset or domain."""
        if isinstance(wanted, str):
            yield MetricColumn(METRICS[wanted].label.capitalize(), self.mean_of(datasets), wanted)
            return
        metric, label = wanted["metric"], METRICS[wanted["metric"]].label
        if wanted["by"] == "domain":
            for domain, members in self._domains(datasets).items():
                yield MetricColumn(f"{domain}: {label}", "+".join(members), metric)
        else:
            for name in datasets:
                shown = self.names.show("dataset", name)
                yield MetricColumn(shown if metric == "accuracy" else f"{shown}: {label}", name, metric)

    def _domains(self, datasets: Sequence[str]) -> dict[str, list[str]]:
        """The datasets under each domain's name."""
        domains: dict[str, list[str]] = {}
        for name in datasets:
            domain = self.description.datasets[name].domain
            domains.setdefault(self.layout["domains"].get(domain, domain), []).append(name)
        return domains

    def _by_start(self, pairs: Sequence[tuple[str, str]], info: TableInfo) -> list[tuple[str, str]]:
        """Sorts a table about training so that each trained method follows the one that it starts from."""
        start = self.names.baselines.trained_from
        order = [start.get(method, method) for method in info.methods]
        # Its default layout would only repeat another table if nothing was trained.
        if not (info.columns or any(method in start for _, method in pairs)):
            return []
        places = {id: (order.index(start.get(id, id)), id in start) for id in info.methods}
        return sorted(pairs, key=lambda pair: (info.models.index(pair[0]), places[pair[1]]))

    def _by_cost(self, rows: Sequence[MethodRow], dataset: str) -> Iterator[MethodRow]:
        for model, group in itertools.groupby(rows, lambda row: row.model):
            own = {row.method: row for row in group}
            spots = self.spots(model, [*own], dataset, self.cost_of(model, [*own], dataset))
            front = pareto_front(spots)
            yield from (replace(own[id], on_front=id in front) for id in {**spots, **own})

    def _caption(
        self,
        columns: Sequence[MetricColumn],
        rows: Sequence[MethodRow],
        datasets: Sequence[str],
        by_domain: bool,
    ) -> Iterator[str]:
        def listed(members: Sequence[str]) -> str:
            return ", ".join(self.names.show("dataset", name) for name in members)

        whole = [column.dataset == self.mean_of(datasets) for column in columns]
        which = "Each value" if all(whole) else "Unless its column names a dataset or a domain, a value"
        scope = f"{which} is the unweighted mean over" if len(datasets) > 1 and any(whole) else "On"
        yield f"{scope} {listed(datasets)}."
        if by_domain:
            domains = (f"{domain} ({listed(members)})" for domain, members in self._domains(datasets).items())
            yield f"A domain is the unweighted mean of its datasets: {', '.join(domains)}."
        kinds = [METRICS[column.metric] for column in columns]
        yield "Amounts are means per problem, gains are in points, and the rest is in percent."
        if any(kind.form is not Form.LEVEL and not kind.against_training_free for kind in kinds):
            ids = dict.fromkeys(
                self.samples.stand_in(row.model, self.samples.baselines.default) for row in rows
            )
            yield f"The baseline is {' or '.join(self.names.show('method', id) for id in ids)}."
        yield "Intervals are 95%, over the choice of problems."
        if any(row.on_front for row in rows):
            yield "The cheapest method is first, and those in bold are on the Pareto front."
        if stopping := self.description.stopping:
            yield f"Generating in stages, to settle {stopping.claim}, biases these values."
            yield stopping.ended or "Settling has not ended."

    def _notes(self, model: str, method: str, datasets: Sequence[str]) -> Iterator[str]:
        samples, info, show = self.samples, self.description.methods[method], self.names.show
        cells = [cell for name in datasets if (cell := Cell(model, method, name)) in samples.planned]
        found = {cell: samples.by_cell[cell] for cell in cells if cell in samples.by_cell}
        yield from self.flags([model], [method], datasets)
        if info.fidelity:
            kind = "an approximation" if info.fidelity == "approximation" else "the original algorithm"
            yield f"{info.name} is {kind}. {info.differs}" if info.differs else f"{kind.capitalize()}."
        if len(found) < len(cells):
            yield "Some of its runs failed or are incomplete."
        elif any(each.partial for each in found.values()):
            yield f"On only {sum(each.problems for each in found.values()):,} of the problems."
        repeats = {
            show("dataset", cell.dataset): each.repeats for cell, each in found.items() if each.repeats > 1
        }
        if repeats:
            yield f"The mean of {', '.join(f'{count} repeats on {name}' for name, count in repeats.items())}."
        if (failed := samples.failures(found)).answers:
            yield f"{failed}, with no score."
        baseline = samples.stand_in(model, samples.baselines.default)
        pairs = [(cell, cell._replace(method=baseline)) for cell in cells]
        if method != baseline and all(
            set(pair) <= samples.by_cell.keys() and samples.same_generations(*pair) for pair in pairs
        ):
            yield f"Made of the same generations as {show('method', samples.baselines.default)}."
