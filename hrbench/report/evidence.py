"""A comparison's interval against its threshold: as a bar beside its sentence, and from look to look."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hrbench.report.drawing.chart import Axis, Chart, Key
from hrbench.report.drawing.shapes import DASHED, INK, Line, Marker, tint
from hrbench.report.figures import Figure
from hrbench.report.layout import file_name
from hrbench.results.stopping import Evidence, Look, Stopping

COLOURS = {"holds": "#14753f", "contradicted": "#b3282d", "inconclusive": "#9a6700"}
CLAIMED = tint(COLOURS["holds"], 0.13)
THRESHOLD = Line([], INK, 0.8, DASHED)
NUMBERS = ("estimate", "low", "high", "threshold")
PLOTTED = 12
"""The most comparisons of a settled claim that get a figure."""


def bar(evidence: Evidence) -> dict[str, str]:
    """The position of each of a comparison's numbers along its bar. Empty if there is no value."""
    if evidence.estimate is None or evidence.threshold is None:
        return {}
    axis = Axis.over("", _values(evidence), 0.18)
    return {name: f"{axis.share(at):.1%}" for name in NUMBERS if (at := getattr(evidence, name)) is not None}


@dataclass(frozen=True)
class SettlingView:
    looks: Sequence[Look]
    """The looks that were finished."""
    figures: Sequence[Figure]
    left_out: int


def settling(stopping: Stopping) -> SettlingView:
    looks = [look for look in stopping.looks if look.verdict]
    last = sorted(looks[-1].comparisons, key=lambda each: not each.decides) if looks else []
    figures = [
        figure
        for index, final in enumerate(last[:PLOTTED], 1)
        for figure in _closing_in(file_name("settling", stopping.claim.lower(), str(index)), final, looks)
    ]
    return SettlingView(looks, figures, len(last) - len(figures))


def _closing_in(id: str, final: Evidence, looks: Sequence[Look]) -> Iterator[Figure]:
    def same(each: Evidence) -> bool:
        return (each.subject, each.claimed, each.threshold) == (final.subject, final.claimed, final.threshold)

    seen = {
        number: (look, each)
        for number, look in enumerate(looks, 1)
        for each in filter(same, look.comparisons)
        if each.estimate is not None
    }
    if final.threshold is None or not seen:
        return
    x = Axis.over("Tokens spent", [0, *(look.tokens for look, _ in seen.values())])
    y = Axis.over(f"Estimate ({final.unit})", [v for _, each in seen.values() for v in _values(each)], 0.1)
    keys = [Key("threshold", line=THRESHOLD), Key("claimed side", line=Line([], CLAIMED, 7))]
    verdicts = {each.verdict for _, each in seen.values()}
    keys += [Key(name, Marker((0, 0), colour)) for name, colour in COLOURS.items() if name in verdicts]
    chart = Chart(x, y, 280, 140, keys)
    side = y.high if final.claimed == "above" else y.low
    middle, height = (final.threshold + side) / 2, abs(chart.at(0, side)[1] - chart.at(0, final.threshold)[1])
    chart.shapes.insert(
        0, Line([chart.at(x.low, middle), chart.at(x.high, middle)], CLAIMED, round(height, 1))
    )
    chart.line([(x.low, final.threshold), (x.high, final.threshold)], THRESHOLD)
    for look, each in seen.values():
        assert each.estimate is not None
        if each.low is not None and each.high is not None:
            chart.line(
                [(look.tokens, each.low), (look.tokens, each.high)], Line([], COLOURS[each.verdict], 1.4)
            )
        chart.mark(look.tokens, each.estimate, Marker((0, 0), COLOURS[each.verdict]))
    rows = [
        {"comparison": each.subject, "look": number, "tokens": look.tokens, "level": look.level}
        | {name: getattr(each, name) for name in (*NUMBERS, "unit", "verdict")}
        for number, (look, each) in seen.items()
    ]
    yield Figure(id, final.subject, chart.drawing(), rows)


def _values(evidence: Evidence) -> list[float]:
    return [value for name in NUMBERS if (value := getattr(evidence, name)) is not None]
