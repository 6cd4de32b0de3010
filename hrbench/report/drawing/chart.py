"""Two axes with their ticks, and a legend below them."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from hrbench.report.drawing.rendering import width_of
from hrbench.report.drawing.shapes import GRID, Drawing, Line, Marker, Shape, Spot, Text

SIZE = 7.5
"""The font size of tick labels and of the legend."""
ROW = 12


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    log: bool = False

    @classmethod
    def over(cls, title: str, values: Collection[float], pad: float = 0.06, most: float = math.inf) -> Self:
        """A linear axis with round ticks, none above `most`, and none below zero unless a value is."""
        low, high = min(values), max(values)
        room = pad * (high - low) if high - low > 1e-9 else max(abs(low) / 20, 1)
        least, low, high = 0 if low >= 0 else -math.inf, low - room, high + room
        unit = 10.0 ** math.floor(math.log10((high - low) / 8))
        step = next(unit * each for each in (1, 2, 5, 10) if (high - low) / (unit * each) <= 8)
        ticks = [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
        return cls(title, low, high, _written(tick for tick in ticks if least <= tick <= most))

    @classmethod
    def of_tokens(cls, title: str, values: Collection[float], pad: float = 0.1) -> Self:
        """An axis of token counts, which is logarithmic if they lie far enough apart."""
        low, high = min(values), max(values)
        if low <= 0 or high < 6 * low:
            return cls.over(title, values, pad)
        room = (high / low) ** pad
        low, high = low / room, high * room
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
        ticks = [each * 10.0**power for power in powers for each in ((1, 2, 5) if high < 2e3 * low else (1,))]
        shown = _written(tick for tick in ticks if low <= tick <= high)
        return cls(f"{title} (log scale)", low, high, shown, log=True)

    @classmethod
    def of_names(cls, title: str, names: Sequence[str]) -> Self:
        """A categorical axis, with the first name at 0, the second at 1, and so on."""
        return cls(title, -0.5, len(names) - 0.5, list(enumerate(names)))

    def share(self, value: float) -> float:
        """How far along the axis a value lies."""
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Key:
    """An entry of a legend. The positions of its marker and line are ignored."""

    text: str
    marker: Marker | None = None
    line: Line | None = None


class Chart:
    def __init__(self, x: Axis, y: Axis, width: float, height: float, keys: Sequence[Key] = ()) -> None:
        """`width` and `height` are those of the area inside the axes."""
        self._x, self._y, self._keys = x, y, keys
        left = max((width_of(text, SIZE) for _, text in y.ticks), default=0) + (22 if y.title else 8)
        self.box = (left, 6.0, left + width, 6 + height)
        """The left, top, right and bottom edges of the area inside the axes."""
        self.shapes: list[Shape] = list(self._axes())

    def at(self, x: float, y: float) -> Spot:
        left, top, right, bottom = self.box
        return left + self._x.share(x) * (right - left), bottom - self._y.share(y) * (bottom - top)

    def line(self, values: Iterable[Spot], style: Line) -> Line:
        self.shapes.append(line := replace(style, spots=[self.at(*each) for each in values]))
        return line

    def mark(self, x: float, y: float, style: Marker) -> Marker:
        self.shapes.append(marker := replace(style, spot=self.at(x, y)))
        return marker

    def drawing(self) -> Drawing:
        left, _, right, bottom = self.box
        shapes, x, y = list(self.shapes), left, bottom + (42 if self._keys else 27)
        for key in self._keys:
            sample = 16 if key.line else 8
            width = sample + 3 + width_of(key.text, SIZE)
            if x > left and x + width > right + 12:
                x, y = left, y + ROW
            if key.line:
                shapes.append(replace(key.line, spots=[(x, y - 3), (x + sample, y - 3)]))
            if key.marker:
                shapes.append(replace(key.marker, spot=(x + sample / 2, y - 3)))
            shapes.append(Text((x + sample + 3, y), key.text, SIZE))
            x += width + 10
        ends = (
            each.spot[0] + (1 - each.anchor) * width_of(each.text, each.size)
            for each in shapes
            if isinstance(each, Text) and not each.upward
        )
        return Drawing(round(max(right + 4, *ends) + 3), round(y + 5), shapes)

    def _axes(self) -> Iterator[Shape]:
        left, top, right, bottom = self.box
        for value, text in self._x.ticks:
            x = self.at(value, self._y.high)[0]
            yield Line([(x, top), (x, bottom)], GRID, 0.5)
            yield Line([(x, bottom), (x, bottom + 2.5)])
            yield Text((x, bottom + 12), text, SIZE, anchor=0.5)
        for value, text in self._y.ticks:
            y = self.at(self._x.high, value)[1]
            yield Line([(left, y), (right, y)], GRID, 0.5)
            yield Line([(left - 2.5, y), (left, y)])
            yield Text((left - 5, y + 2.8), text, SIZE, anchor=1)
        yield Line([(left, top), (left, bottom), (right, bottom)])
        yield Text(((left + right) / 2, bottom + 25), self._x.title, 8.5, anchor=0.5)
        if self._y.title:
            yield Text((10, (top + bottom) / 2), self._y.title, 8.5, anchor=0.5, upward=True)


def _written(ticks: Iterable[float]) -> list[tuple[float, str]]:
    def text(tick: float) -> str:
        unit, suffix = next((each for each in ((1e6, "M"), (1e3, "k")) if abs(tick) >= each[0]), (1, ""))
        return f"{tick / unit:zg}{suffix}".replace("-", "\N{MINUS SIGN}")

    return [(tick, text(tick)) for tick in ticks]
