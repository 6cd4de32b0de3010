"""Accuracy against tokens: for each model, a plot and a table of the mean and of each dataset."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hrbench.claims.quantities import Quantity
from hrbench.report.drawing.chart import Axis, Chart, Key
from hrbench.report.drawing.labels import place_labels
from hrbench.report.drawing.shapes import DASHED, DOTTED, GREY, INK, Drawing, Line, Marker, Spot, tint
from hrbench.report.figures import COLOURS, OTHER_COLOUR, SHAPES, SWEEP_COLOURS, Figure, marker_of
from hrbench.report.layout import file_name
from hrbench.report.tables import Entries, Entry, ReportTable, build_table
from hrbench.results.study_json import TableInfo
from hrbench.verify.audit.implications import Implications
from hrbench.verify.verification import Verification

COLUMNS = ("accuracy", "accuracy_gain", "tokens", "token_reduction")
CROWD = 14
"""More points than this get a plot of a page's width, and fewer one of a column's."""
MARKED = 16
"""The most values of a sweep that are marked on its curve."""
FRONT = Line([], GREY, 0.7, DASHED)
RING = Marker((0, 0), GREY, radius=4.6, hollow=True)


@dataclass(frozen=True)
class View:
    title: str
    figure: Figure | None
    """The plot, or None if no method has both an accuracy and a cost."""
    table: ReportTable


@dataclass(frozen=True)
class Point:
    method: str
    name: str
    label: str
    tokens: Entry
    accuracy: Entry
    marker: Marker
    published: Spot | None

    @property
    def spot(self) -> Spot:
        return self.tokens.value, self.accuracy.value


def pareto_front(points: Mapping[str, Spot]) -> list[str]:
    """The names of the points on the Pareto front of tokens and accuracy, cheapest first."""
    front = [
        name
        for name, (tokens, accuracy) in points.items()
        if not any(t <= tokens and a >= accuracy and (t, a) != (tokens, accuracy) for t, a in points.values())
    ]
    return sorted(front, key=points.__getitem__)


class Tradeoffs:
    def __init__(self, verification: Verification, entries: Entries) -> None:
        self._verification, self._entries = verification, entries
        self._names, self._methods = verification.names, verification.description.methods
        self._published = Implications(
            [each.number for each in verification.numbers if not each.number.doubt]
        )
        sweeps = dict.fromkeys(info.sweep for info in self._methods.values() if info.sweep)
        self._sweep_colours = dict(zip(sweeps, itertools.cycle(SWEEP_COLOURS)))

    def views(self, model: str) -> list[View]:
        """A model's plots and tables: of the mean, if there are several datasets, and then of each."""
        datasets = self._entries.datasets(model)
        groups = [datasets, *([name] for name in datasets if len(datasets) > 1)]
        return [view for group in groups if (view := self._view(model, group)).table.rows]

    def _view(self, model: str, datasets: Sequence[str]) -> View:
        dataset, several = self._entries.mean_of(datasets), len(datasets) > 1
        planned = self._verification.estimator.samples.planned
        methods = tuple(dict.fromkeys(m for on, m, name in planned if on == model and name in datasets))
        id = file_name("tradeoff", model, "average" if several else dataset)
        data = f"Mean over {len(datasets)} datasets" if several else self._names.show("dataset", dataset)
        title = f"{self._names.show('model', model)}: {data}"
        info = TableInfo(title, (model,), methods, tuple(datasets), COLUMNS)
        table = build_table(id, info, self._verification, self._entries)
        points = {name: point for name in methods if (point := self._point(model, name, datasets))}
        if not points:
            return View(title, None, table)
        front = pareto_front({name: point.spot for name, point in points.items()})
        absent = ", ".join(self._names.show("method", name) for name in methods if name not in points)
        caption = f"Not drawn, for lack of results or of token counts: {absent}. " if absent else ""
        if longest := max(map(len, self._curves(points).values()), default=0):
            caption += "A solid line joins the values of a sweep"
            caption += f", of which {MARKED} are marked. " if longest > MARKED else ". "
        if any(point.published for point in points.values()):
            caption += "A ring is the reference value of the point that it surrounds or is joined to."
        rows = [self._row(model, dataset, point, name in front) for name, point in points.items()]
        flags = self._entries.flags([model], points, datasets)
        return View(title, Figure(id, title, self._draw(points, front), rows, caption, flags), table)

    def _point(self, model: str, method: str, datasets: Sequence[str]) -> Point | None:
        dataset, info = self._entries.mean_of(datasets), self._methods[method]
        tokens, accuracy = (
            self._entries.get(model, method, dataset, each) for each in ("tokens", "accuracy")
        )
        if not (tokens and accuracy):
            return None
        label = name = self._names.show("method", method)
        marker = marker_of(info)
        if info.sweep:
            label = ", ".join(f"{key}={value}" for key, value in info.swept.items())
            marker = replace(marker, colour=self._sweep_colours[info.sweep])
        label += self._entries.dagger([model], method, datasets)
        return Point(method, name, label, tokens, accuracy, marker, self._reference(model, method, dataset))

    def _reference(self, model: str, method: str, dataset: str) -> Spot | None:
        """The reference's point for a run, if it gives both an accuracy and a cost."""
        tokens, accuracy = (
            self._published.best(Quantity(model, method, dataset, name, self._names.baselines))
            for name in ("tokens", "accuracy")
        )
        if tokens and accuracy and not any(n.value.is_range for n in tokens.numbers + accuracy.numbers):
            return (tokens.low + tokens.high) / 2, (accuracy.low + accuracy.high) / 2
        return None

    def _row(self, model: str, dataset: str, point: Point, on_front: bool) -> dict[str, Any]:
        reference = point.published or (None, None)
        return {
            "model": model,
            "method": point.method,
            "dataset": dataset,
            "name": point.name,
            **point.tokens.columns("tokens"),
            **point.accuracy.columns("accuracy"),
            "pareto_front": on_front,
            "reference_tokens": reference[0],
            "reference_accuracy": reference[1],
            "sweep": self._methods[point.method].sweep,
        }

    def _curves(self, points: Mapping[str, Point]) -> dict[str, list[Point]]:
        """Each sweep in the order of its parameter, or of cost if it has several or they are no numbers."""
        curves: dict[str, list[Point]] = defaultdict(list)
        for name, point in points.items():
            if sweep := self._methods[name].sweep:
                curves[sweep].append(point)
        for curve in curves.values():
            settings = {point.method: self._methods[point.method].swept for point in curve}
            varied = [
                name
                for name in {name for each in settings.values() for name in each}
                if len({repr(each.get(name)) for each in settings.values()}) > 1
            ]
            curve.sort(key=lambda point: point.spot)
            values = {id: each.get(varied[0]) for id, each in settings.items()} if len(varied) == 1 else {}
            if values and all(isinstance(value, int | float) for value in values.values()):
                curve[:] = [points[id] for _, id in sorted((value, id) for id, value in values.items())]
        return curves

    def _draw(self, points: Mapping[str, Point], front: Sequence[str]) -> Drawing:
        curves = self._curves(points)
        marked = [point for name, point in points.items() if not self._methods[name].sweep]
        keys = list(self._keys(marked, list(points.values())))
        for sweep, curve in curves.items():
            last = len(curve) - 1
            marked += [curve[at] for at in sorted({round(i * last / (MARKED - 1)) for i in range(MARKED)})]
            name, colour = self._names.show("method", sweep), self._sweep_colours[sweep]
            keys.insert(0, Key(name, Marker((0, 0), colour, curve[0].marker.shape), Line([], colour, 1.1)))
        spots = [spot for point in points.values() for spot in (point.spot, point.published) if spot]
        crowded = len(marked) > CROWD
        # In a crowded plot, intervals would be taken for the lines that lead to labels.
        intervals = [] if crowded else [(point, point.accuracy.interval or ()) for point in marked]
        ends = [end for _, interval in intervals for end in interval]
        x = Axis.of_tokens("Tokens per problem", [spot[0] for spot in spots], 0.13)
        heights = [*(spot[1] for spot in spots), *ends]
        # The best methods are often close together, and their labels need room above them.
        headroom = (0.12 if crowded else 0.04) * (max(heights) - min(heights))
        y = Axis.over("Accuracy (%)", [*heights, max(heights) + headroom], 0.07, most=100)
        steps = [points[front[0]].spot]
        for name in front[1:]:
            steps += [(points[name].spot[0], steps[-1][1]), points[name].spot]
        width = 410 * max(1, math.sqrt(len(marked) / 28)) if crowded else 280
        while True:
            chart = Chart(x, y, width, 0.7 * width, keys)
            for point, interval in intervals:
                chart.line(
                    [(point.spot[0], end) for end in interval], Line([], tint(point.marker.colour, 0.35))
                )
            rings = [ring for point in marked for ring in _ring(chart, point)]
            lines = [chart.line(steps, FRONT)] + [
                chart.line((point.spot for point in curve), Line([], self._sweep_colours[sweep], 1.1))
                for sweep, curve in curves.items()
            ]
            labelled = [(chart.mark(*point.spot, point.marker), point.label) for point in marked]
            if place_labels(chart, labelled + rings, lines):
                return chart.drawing()
            width *= 1.25

    def _keys(self, single: Sequence[Point], points: Sequence[Point]) -> Iterator[Key]:
        families = {self._methods[point.method].family for point in single}
        yield from (
            Key(name, line=Line([], colour, 4)) for name, colour in COLOURS.items() if name in families
        )
        if families - set(COLOURS):
            yield Key("other", line=Line([], OTHER_COLOUR, 4))
        if (shapes := {point.marker.shape for point in points}) != {"circle"}:
            yield from (
                Key(text, Marker((0, 0), INK, each)) for each, text in SHAPES.items() if each in shapes
            )
        yield Key("Pareto front", line=FRONT)
        if any(point.published for point in points):
            yield Key("reference value", replace(RING, radius=3.5))


def _ring(chart: Chart, point: Point) -> Iterator[tuple[Marker, str]]:
    """Marks a reference value, and gives its label unless it surrounds its own point."""
    if point.published:
        ring = replace(RING, colour=tint(point.marker.colour, 0.75))
        if math.dist(chart.at(*point.spot), chart.at(*point.published)) < RING.radius:
            chart.mark(*point.published, ring)
            return
        chart.line([point.spot, point.published], Line([], tint(ring.colour, 0.7), 0.6, DOTTED))
        yield chart.mark(*point.published, ring), f"{point.name} (ref.)"
