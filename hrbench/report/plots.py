"""The plots of model scale, of the effect of training, and of training itself."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from hrbench.claims.quantities import METRICS
from hrbench.report.drawing.chart import Axis, Chart, Key
from hrbench.report.drawing.rendering import width_of
from hrbench.report.drawing.shapes import DOTTED, GREY, RADII, SOLID, Line, Marker, Text, tint
from hrbench.report.figures import COLOURS, Figure, marker_of
from hrbench.report.layout import file_name
from hrbench.report.tables import Entries, Entry
from hrbench.verify.verification import Verification

TRAINING = {"training_gain": "Accuracy gained (points)", "training_reduction": "Tokens saved (%)"}


class Plots:
    def __init__(self, verification: Verification, entries: Entries) -> None:
        self._description, self._names, self._entries = verification.description, verification.names, entries
        self._stand_in = verification.estimator.samples.stand_in

    def scale(self) -> list[Figure]:
        infos = self._description.models
        sizes = {model: size for model in self._entries.models if (size := infos[model].billion_parameters)}
        metrics = ("accuracy", "token_reduction") if len(set(sizes.values())) > 1 else ()
        return [figure for metric in metrics for figure in self._scale(sizes, metric)]

    def training(self) -> list[Figure]:
        return [
            figure
            for model in self._entries.models
            for metric in TRAINING
            for figure in self._training(model, metric)
        ]

    def curves(self) -> list[Figure]:
        return [
            figure for name, log in self._description.training.items() for figure in self._curve(name, log)
        ]

    def _scale(self, sizes: Mapping[str, float], metric: str) -> Iterator[Figure]:
        models, datasets = sorted(sizes, key=sizes.__getitem__), self._entries.datasets(*sizes)
        dataset = self._entries.mean_of(datasets)
        dashes = {method: line for method, line in self._entries.layout["scale_methods"].items() if line}
        found = {
            (method, model): entry
            for method in dashes
            for model in models
            if (entry := self._entries.get(model, method, dataset, metric))
        }
        if not found:
            return
        keys = {}
        for method in dict.fromkeys(method for method, _ in found):
            info = self._description.methods.get(method)
            colour = marker_of(info).colour if info else COLOURS["baseline"]
            keys[method] = Key(
                self._names.show("method", method) + self._entries.dagger(models, method, datasets),
                Marker((0, 0), colour, list(RADII)[list(dashes).index(method) % len(RADII)], 2.3),
                Line([], colour, 1, DOTTED if dashes[method] == "dotted" else SOLID),
            )
        names, label = [self._names.show("model", model) for model in models], METRICS[metric].label
        x = Axis.of_names("", [f"{sizes[model]:g}B" for model in models])
        y = Axis.over(f"{label.capitalize()} (%)", _extent(list(found.values())), most=100)
        width = max(280, len(names) * (max(width_of(name, 6.5) for name in names) + 5))
        chart = Chart(x, y, width, 180, list(keys.values()))
        for at, name in enumerate(names):
            chart.shapes.append(Text((chart.at(at, 0)[0], chart.box[3] + 22), name, 6.5, anchor=0.5))
        for index, (method, key) in enumerate(keys.items()):
            assert key.line and key.marker
            # Side by side, so that the intervals do not hide each other.
            shift = (index - (len(keys) - 1) / 2) * 0.45 / len(keys)
            own = {
                at + shift: found[method, model]
                for at, model in enumerate(models)
                if (method, model) in found
            }
            chart.line([(place, entry.value) for place, entry in own.items()], key.line)
            for place, entry in own.items():
                if entry.interval:
                    chart.line(
                        [(place, end) for end in entry.interval], Line([], tint(key.line.colour, 0.35))
                    )
                chart.mark(place, entry.value, key.marker)
        rows = [
            {"model": model, "billion_parameters": sizes[model], "method": method, "dataset": dataset}
            | entry.columns(metric)
            for (method, model), entry in found.items()
        ]
        show, title = self._names.show, f"{label.capitalize()} by model size"
        caption = [
            f"On {show('model', model)}, {show('method', other)} stands for {show('method', method)}."
            for method, model in found
            if (other := self._stand_in(model, method)) != method
        ]
        if absent := [show("model", each) for each in models if all(each != model for _, model in found)]:
            caption.append(f"Not drawn, for lack of results on some dataset: {', '.join(absent)}.")
        flagged: dict[str, list[str]] = {}
        for model in models:
            for flag in self._entries.flags([model], keys, datasets):
                flagged.setdefault(flag, []).append(show("model", model))
        flags = [f"On {', '.join(who)}: {flag}" for flag, who in flagged.items()]
        yield Figure(file_name("scale", metric), title, chart.drawing(), rows, " ".join(caption), flags)

    def _training(self, model: str, metric: str) -> Iterator[Figure]:
        datasets = self._entries.datasets(model)
        dataset = self._entries.mean_of(datasets)
        found = {
            method: entry
            for method in self._names.baselines.trained_from
            if (entry := self._entries.get(model, method, dataset, metric))
        }
        if not found:
            return
        names = [
            self._names.show("method", method) + self._entries.dagger([model], method, datasets)
            for method in found
        ]
        x = Axis.over(TRAINING[metric], [0, *_extent(list(found.values()))])
        chart = Chart(x, Axis.of_names("", names[::-1]), 260, 14 * len(found) + 8)
        chart.line([(0, -0.5), (0, len(found) - 0.5)], Line([], GREY))
        for place, (method, entry) in enumerate(reversed(found.items())):
            marker = marker_of(self._description.methods[method])
            if entry.interval:
                chart.line([(end, place) for end in entry.interval], Line([], marker.colour, 1.1))
            chart.mark(entry.value, place, marker)
        rows = [
            {"model": model, "method": method, "dataset": dataset} | entry.columns(metric)
            for method, entry in found.items()
        ]
        title = f"{self._names.show('model', model)}: {METRICS[metric].label}"
        flags = self._entries.flags([model], found, datasets)
        yield Figure(file_name(metric, model), title, chart.drawing(), rows, flags=flags)

    def _curve(self, name: str, log: Sequence[Mapping[str, float]]) -> Iterator[Figure]:
        metric = "reward" if any("reward" in row for row in log) else "loss"
        rows = [
            {"step": row.get("step", at), metric: row[metric]} for at, row in enumerate(log) if metric in row
        ]
        # A run that diverged logs NaN or infinity.
        if spots := [(row["step"], row[metric]) for row in rows if math.isfinite(row[metric])]:
            steps, values = zip(*spots, strict=True)
            x = Axis.over("Step", steps)
            x = replace(x, ticks=[tick for tick in x.ticks if tick[0] % 1 == 0])
            chart = Chart(x, Axis.over(metric.capitalize(), values), 150, 80)
            chart.line(spots, Line([], COLOURS["prompting"], 0.9))
            if len(spots) == 1:
                chart.mark(*spots[0], Marker((0, 0), COLOURS["prompting"]))
            model, _, recipe = name.rpartition("/")
            title = f"{self._names.show('model', model)}: {self._names.show('method', recipe)}"
            lost = len(rows) - len(spots)
            caption = f"{lost:,} steps logged no finite {metric}." if lost else ""
            yield Figure(file_name("curve", model, recipe), title, chart.drawing(), rows, caption)


def _extent(entries: Sequence[Entry]) -> list[float]:
    return [value for entry in entries for value in (entry.value, *(entry.interval or ()))]
