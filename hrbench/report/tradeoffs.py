"""Accuracy against cost: for each model, a plot and a table of the mean and of each dataset."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from hrbench.claims.quantities import Quantity
from hrbench.errors import InputError, nearest
from hrbench.report.canvas import Canvas
from hrbench.report.figures import COLOURS, INTERVAL, MARKERS, Plot, file_name, style_of
from hrbench.report.tables import Entries, ReportTable, Spot, pareto_front
from hrbench.results.opening import Results
from hrbench.results.study_json import TableInfo
from hrbench.verify.verification import verify

COSTS = {
    "tokens": "Tokens per problem",
    "cost": "Money per problem",
    "seconds": "Seconds per problem, at the run's concurrency",
}
COLUMNS = ("accuracy", "cost", "tokens", "seconds", "accuracy_gain", "token_reduction")
CROWD = 10
"""In a plot of more points than this, only the baselines and the front have names. The rest have numbers."""
MARKED = 16
"""The most values of a sweep that are marked on its curve."""
SWEEP_COLOURS = ("#5b4bc4", "#a67400", "#1f8a9e", "#b3282d", "#5f7d12")
FRONT: dict[str, Any] = {"color": "grey", "linewidth": 0.7, "linestyle": "--"}
RING: dict[str, Any] = {"marker": "o", "ms": 9, "fillstyle": "none", "mew": 0.6, "alpha": 0.6}
KEY: dict[str, Any] = {"color": "black", "linestyle": ""}


def views(entries: Entries, model: str) -> list["View"]:
    """A model's views: of the mean, if there are several datasets, and then of each."""
    datasets = entries.datasets(model)
    groups = [datasets, *([name] for name in datasets if len(datasets) > 1)]
    return [view for group in groups if (view := View(entries, model, group)).table.rows]


def tradeoff_figure(results: Results, model: str | None, dataset: str | None, cost: str | None) -> Canvas:
    """One view's plot as a Matplotlib figure."""
    if cost not in (None, *COSTS):
        raise InputError(f"cost: '{cost}' is not a cost. {nearest(str(cost), COSTS)}")
    entries = Entries(verify(results))
    model = model or entries.models[0]
    view = View(entries, model, [dataset] if dataset else entries.datasets(model), cost)
    if not view.plot:
        raise InputError(f"{view.title}: no method has both an accuracy and its {view.cost}.")
    return view.plot.figure()


class View:
    """One model's methods on the mean of some datasets. The cost is money if it is known, and else tokens."""

    def __init__(
        self, entries: Entries, model: str, datasets: Sequence[str], cost: str | None = None
    ) -> None:
        self._entries, self._model, self._datasets = entries, model, datasets
        self._dataset, self._infos = entries.mean_of(datasets), entries.description.methods
        self._names = entries.names
        cells = entries.samples.planned
        self._methods = tuple(dict.fromkeys(m for on, m, name in cells if on == model and name in datasets))
        self.size = len(self._methods)
        self.cost = cost or entries.cost_of(model, self._methods, self._dataset)
        self._spots = entries.spots(model, self._methods, self._dataset, self.cost)
        self._front = pareto_front(self._spots)
        self._references = {id: spot for id in self._spots if (spot := self._reference(id))}
        several, show = len(datasets) > 1, self._names.show
        self.id = file_name("tradeoff", model, "average" if several else self._dataset, *filter(None, [cost]))
        self.data = f"Mean over {len(datasets)} datasets" if several else show("dataset", self._dataset)
        self.title = f"{show('model', model)}: {self.data}"

    @cached_property
    def table(self) -> ReportTable:
        info = TableInfo(self.title, (self._model,), self._methods, tuple(self._datasets), COLUMNS)
        return self._entries.table(self.id, info)

    @cached_property
    def plot(self) -> Plot | None:
        """The plot, or None if no method has both an accuracy and a cost."""
        flags = self._entries.flags([self._model], self._spots, self._datasets)
        rows, caption = list(map(self._row, self._spots)), " ".join(self._caption())
        return Plot(self.id, self.title, self._draw, rows, caption, flags) if rows else None

    def _caption(self) -> Iterator[str]:
        if absent := [self._names.show("method", id) for id in self._methods if id not in self._spots]:
            yield f"Not drawn, for lack of results or of their {self.cost}: {', '.join(absent)}."
        if any(len(curve) > MARKED for curve in self._curves().values()):
            yield f"Of a sweep's values, {MARKED} are marked."
        published = (self._entries.get(self._model, id, self._dataset, "tokens") for id in self._references)
        if not all(entry and entry.published for entry in published):
            yield "Where the reference gives no tokens, its ring is at an estimate from its other numbers."

    def _reference(self, method: str) -> Spot | None:
        """The reference's point for a run, if it gives both an accuracy and a cost."""
        cell, best = (self._model, method, self._dataset), self._entries.implied.best
        cost, accuracy = (
            best(Quantity(*cell, name, self._names.baselines)) for name in (self.cost, "accuracy")
        )
        if cost and accuracy and not any(each.value.is_range for each in cost.numbers + accuracy.numbers):
            return cost.middle, accuracy.middle
        return None

    def _row(self, method: str) -> dict[str, Any]:
        row = {"model": self._model, "method": method, "dataset": self._dataset}
        found = (self._entries.get(**row, metric=metric) for metric in (*COSTS, "accuracy"))
        cost, accuracy = self._references.get(method, (None, None))
        return {
            **row,
            "name": self._names.show("method", method),
            **{name: value for entry in found if entry for name, value in entry.columns().items()},
            "pareto_front": method in self._front,
            f"reference_{self.cost}": cost,
            "reference_accuracy": accuracy,
            "sweep": self._infos[method].sweep,
        }

    def _curves(self) -> dict[str, list[str]]:
        """Each sweep's methods in the order of its parameter, or of cost if it has several or no numbers."""
        curves: dict[str, list[str]] = defaultdict(list)
        for id in self._spots:
            if sweep := self._infos[id].sweep:
                curves[sweep].append(id)
        for curve in curves.values():
            settings = [self._infos[id].swept for id in curve]
            varied = {name for each in settings for name in each if each[name] != settings[0].get(name)}
            values = {id: self._infos[id].swept.get(name) for id in curve for name in varied}
            if len(varied) == 1 and all(isinstance(value, int | float) for value in values.values()):
                curve.sort(key=lambda id: values[id] or 0)
        return curves

    def _draw(self, canvas: Canvas) -> None:
        spots, crowded = self._spots, len(self._spots) > CROWD
        ax = canvas.frame(COSTS[self.cost], "Accuracy (%)", height=3.4 if len(spots) > 2 * CROWD else 3)
        looks = {id: style_of(self._infos[id]) for id in spots if not self._infos[id].sweep}
        colours = {look["color"] for look in looks.values()}
        keys = {family: {"color": each, "lw": 4} for family, each in COLOURS.items() if each in colours}
        for (sweep, curve), colour in zip(self._curves().items(), itertools.cycle(SWEEP_COLOURS)):
            ax.plot(*zip(*(spots[id] for id in curve), strict=True), color=colour)
            look = style_of(self._infos[curve[0]]) | {"color": colour}
            looks |= {curve[round(step * (len(curve) - 1) / (MARKED - 1))]: look for step in range(MARKED)}
            keys[self._names.show("method", sweep)] = look
        if (markers := {look["marker"] for look in looks.values()}) != {"o"}:
            keys |= {name: KEY | {"marker": each} for name, each in MARKERS.items() if each in markers}
        ax.step(*zip(*(spots[id] for id in self._front), strict=True), where="post", **FRONT)
        keys["Pareto front"] = FRONT
        for id, look in looks.items():
            entry = self._entries.get(self._model, id, self._dataset, "accuracy")
            if entry and entry.interval and not crowded:
                ax.plot([spots[id][0]] * 2, entry.interval, color=look["color"], **INTERVAL)
                keys["95% interval"] = {"color": "black", **INTERVAL}
            if ring := self._references.get(id):
                line = zip(spots[id], ring, strict=True)
                ax.plot(*line, color=look["color"], lw=0.5, markevery=[1], **RING)
                keys["reference value"] = KEY | RING
            ax.plot(*spots[id], zorder=3, **look)
        canvas.amounts_across([cost for cost, _ in (*spots.values(), *self._references.values())])
        ax.margins(0.15, 0.13)
        ax.locator_params("y", steps=[1, 2, 5, 10])
        ax.yaxis.set_major_formatter(lambda tick, _: f"{tick:g}" if 0 <= tick <= 100 else "")
        names = {id: canvas.shorten(self._label(id)) for id in spots if id in looks}
        # Of methods that tie on the front, one is named.
        front = {spots[id]: id for id in self._front}.values()
        rest = [id for id in names if crowded and id not in front and self._infos[id].family != "baseline"]
        numbers = {id: str(number) for number, id in enumerate(rest, 1)}
        canvas.explain(keys, [f"{number} {names[id]}" for id, number in numbers.items()])
        texts = numbers | {id: name for id, name in names.items() if id not in numbers}
        canvas.label([(spots[id], text, looks[id]["color"]) for id, text in texts.items()])

    def _label(self, method: str) -> str:
        """A method's name, or only its setting if the legend names its sweep."""
        name = self._entries.name([self._model], method, self._datasets)
        return name.partition("[")[2].replace("]", "") or name if self._infos[method].sweep else name
