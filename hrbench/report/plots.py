"""The trade-off, scale and training plots."""

import math
from collections.abc import Iterator, Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from hrbench.claims.quantities import AVERAGE, METRICS, Quantity
from hrbench.report.figures import COLOURS, MARKERS, OTHER_COLOUR, Plot, finish, new_axes, place_labels, style
from hrbench.report.tables import Entries, Entry
from hrbench.verify.audit.implications import Implications
from hrbench.verify.verification import Verification

Point = tuple[float, float]
"""Tokens and accuracy."""

CROWD = 20
"""More methods than this get a larger plot."""


def pareto_front(points: Mapping[str, Point]) -> list[str]:
    """Those that no other beats on one axis while matching them on the other, cheapest first."""
    front = [
        name
        for name, (tokens, accuracy) in points.items()
        if not any(t <= tokens and a >= accuracy and (t, a) != (tokens, accuracy) for t, a in points.values())
    ]
    return sorted(front, key=points.__getitem__)


class Plots:
    def __init__(self, verification: Verification, entries: Entries) -> None:
        self._description = verification.description
        self._samples = verification.bootstrap.samples
        self._names = verification.names
        self._entries = entries
        self._lines = {method: line for method, line in entries.layout["scale_methods"].items() if line}
        self._published = Implications(
            [each.number for each in verification.numbers if not each.number.doubt]
        )
        self._methods: dict[str, dict[str, None]] = {}
        for model, method, _ in self._samples.planned:
            self._methods.setdefault(model, {})[method] = None
        self.datasets = list(dict.fromkeys(run.dataset for run in self._description.runs))
        self._dataset = entries.mean_of(self.datasets)

    def tradeoffs(self) -> list[Plot]:
        with style():
            return [plot for model in self._methods for plot in self._tradeoff(model)]

    def scale(self) -> list[Plot]:
        sizes = {
            model: size
            for model in self._methods
            if (size := self._description.models[model].billion_parameters)
        }
        with style():
            return [
                plot
                for metric in ("accuracy", "token_reduction")
                if len(set(sizes.values())) > 1
                for plot in self._scale(sizes, metric)
            ]

    def training(self) -> list[Plot]:
        metrics = ("training_gain", "training_reduction")
        with style():
            return [
                plot
                for model in self._methods
                for metric in metrics
                for plot in self._training(model, metric)
            ]

    def curves(self) -> list[Plot]:
        with style():
            return [plot for name, log in self._description.training.items() for plot in _curve(name, log)]

    def _get(self, model: str, method: str, metric: str) -> Entry | None:
        return self._entries.get(model, method, self._dataset, metric)

    def _label(self, method: str, models: Sequence[str]) -> str:
        runs = self._description.runs
        flagged = any(run.flag and run.method == method and run.model in models for run in runs)
        return self._names.show("method", method) + "†" * flagged

    def _colour(self, method: str) -> str:
        return COLOURS.get(self._description.methods[method].family, OTHER_COLOUR)

    def _tradeoff(self, model: str) -> Iterator[Plot]:
        axes, points = new_axes(10.5, 5.8) if len(self._methods[model]) > CROWD else new_axes(), {}
        for method in self._methods[model]:
            tokens, accuracy = self._get(model, method, "tokens"), self._get(model, method, "accuracy")
            if tokens and accuracy and tokens.value > 0:
                points[method] = (tokens.value, accuracy.value)
                info, colour = self._description.methods[method], self._colour(method)
                if accuracy.interval:
                    axes.plot([tokens.value] * 2, accuracy.interval, color=colour, alpha=0.2, linewidth=1)
                marker = "X" if info.citation else MARKERS.get(info.regime, "o")
                axes.plot(*points[method], marker, color=colour, markersize=5, zorder=3)
        if not points:
            return
        front = pareto_front(points)
        axes.step(
            *zip(*(points[name] for name in front), strict=True),
            "--",
            where="post",
            color="#999999",
            linewidth=1,
            label="Pareto front",
        )
        for family in dict.fromkeys(self._description.methods[method].family for method in points):
            axes.plot([], [], "o", color=COLOURS.get(family, OTHER_COLOUR), markersize=5, label=family)
        self._mark_published(axes, model, points)
        axes.set(xscale="log", xlabel="Tokens per problem", ylabel="Accuracy (%)")
        low, high = axes.dataLim.intervalx
        axes.xaxis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if high > 4 * low else (1, 1.5, 2, 3, 4, 5, 6, 8))
        )
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.margins(0.12, 0.06)
        first = dict.fromkeys([self._names.baselines.default, *front, *self._lines, *points])
        place_labels(
            axes,
            (
                (*points[name], self._label(name, [model]), self._colour(name))
                for name in first
                if name in points
            ),
        )
        yield finish(axes, self._names.show("model", model))

    def _mark_published(self, axes: Axes, model: str, points: Mapping[str, Point]) -> None:
        """Where the reference gives both an accuracy and a cost, joined to our point."""
        marked = False
        for method, ours in points.items():
            tokens, accuracy = (
                self._published.best(Quantity(model, method, self._dataset, name, self._names.baselines))
                for name in ("tokens", "accuracy")
            )
            if tokens and accuracy and not any(n.value.is_range for n in tokens.numbers + accuracy.numbers):
                theirs = ((tokens.low + tokens.high) / 2, (accuracy.low + accuracy.high) / 2)
                axes.plot(*zip(ours, theirs, strict=True), ":", color=self._colour(method), linewidth=0.8)
                axes.plot(*theirs, "o", color=self._colour(method), fillstyle="none", markersize=9)
                marked = True
        if marked:
            label = "published" if self._dataset == AVERAGE else "reference"
            axes.plot([], [], "o", color="#555555", fillstyle="none", markersize=9, label=label)

    def _scale(self, sizes: Mapping[str, float], metric: str) -> Iterator[Plot]:
        axes, models = new_axes(), sorted(sizes, key=sizes.__getitem__)
        for index, (method, line) in enumerate(self._lines.items()):
            entries = [self._get(model, method, metric) for model in models]
            if any(entries):
                colour = self._colour(method) if method in self._description.methods else COLOURS["baseline"]
                # Side by side, so that the intervals do not hide each other.
                places = [place + (index - (len(self._lines) - 1) / 2) * 0.04 for place in range(len(models))]
                values = [entry.value if entry else math.nan for entry in entries]
                axes.plot(
                    places,
                    values,
                    marker="o",
                    linestyle=line,
                    color=colour,
                    markersize=4,
                    label=self._label(method, models),
                )
                for place, entry in zip(places, entries, strict=True):
                    if entry and entry.interval:
                        axes.plot([place] * 2, entry.interval, color=colour, alpha=0.3, linewidth=1)
        if axes.lines:
            axes.set_xticks(range(len(models)), [f"{sizes[model]:g}B" for model in models])
            axes.set(xlabel="Parameters", ylabel=f"{METRICS[metric].label.capitalize()} (%)")
            yield finish(axes, f"{METRICS[metric].label.capitalize()} by model size")

    def _training(self, model: str, metric: str) -> Iterator[Plot]:
        trained = self._names.baselines.trained_from
        found = {method: entry for method in trained if (entry := self._get(model, method, metric))}
        if not found:
            return
        axes = new_axes(height=3.2, legend=0)
        for place, (method, entry) in enumerate(found.items()):
            axes.bar(place, entry.value, 0.65, color=self._colour(method), alpha=0.8)
            if entry.interval:
                axes.plot([place] * 2, entry.interval, color="#222222", linewidth=1)
        axes.axhline(0, color="#222222", linewidth=0.8)
        axes.grid(axis="x", visible=False)
        axes.set_xticks(
            range(len(found)), [self._names.show("method", name).replace("-", "\n") for name in found]
        )
        axes.set_ylabel("Accuracy gained (points)" if metric == "training_gain" else "Tokens saved (%)")
        yield finish(axes, f"{self._names.show('model', model)}: {METRICS[metric].label}")


def _curve(name: str, log: Sequence[Mapping[str, float]]) -> Iterator[Plot]:
    for metric in ("reward", "loss"):
        if steps := [(row.get("step", index), row[metric]) for index, row in enumerate(log) if metric in row]:
            axes = new_axes(3.2, 2.0, legend=0)
            axes.plot(
                *zip(*steps, strict=True), marker="." if len(steps) < 30 else "", color=COLOURS["prompting"]
            )
            axes.set(xlabel="Step", ylabel=metric.capitalize())
            yield finish(axes, name)
            return
