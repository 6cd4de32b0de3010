"""What a drawing is made of. Lengths are in points, from the top left corner."""

from collections.abc import Sequence
from dataclasses import dataclass

Spot = tuple[float, float]

INK, GREY, GRID, PAPER = "#222222", "#8a8a8a", "#ebebeb", "#ffffff"
SOLID, DASHED, DOTTED = (), (4, 2.5), (1, 1.8)

_ARM = [(0, -0.45), (0.65, -1.1), (1.1, -0.65)]
OUTLINES: dict[str, Sequence[Spot]] = {
    "circle": [],
    "square": [(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
    "triangle": [(0, -1.3), (1.2, 0.85), (-1.2, 0.85)],
    "diamond": [(0, -1.3), (1.3, 0), (0, 1.3), (-1.3, 0)],
    "cross": [
        *_ARM,
        *((-y, x) for x, y in _ARM),
        *((-x, -y) for x, y in _ARM),
        *((y, -x) for x, y in _ARM),
    ],
}


@dataclass(frozen=True)
class Line:
    spots: Sequence[Spot]
    colour: str = INK
    width: float = 0.7
    dash: tuple[float, ...] = SOLID


@dataclass(frozen=True)
class Marker:
    spot: Spot
    colour: str
    shape: str = "circle"
    radius: float = 2.6
    hollow: bool = False
    name: str = ""
    """Of the point that it stands for, if a label has to say which that is."""

    @property
    def corners(self) -> list[Spot]:
        """A circle has none."""
        return [
            (self.spot[0] + x * self.radius, self.spot[1] + y * self.radius) for x, y in OUTLINES[self.shape]
        ]


@dataclass(frozen=True)
class Text:
    spot: Spot
    """On its baseline."""
    text: str
    size: float = 8
    colour: str = INK
    anchor: float = 0
    """The share of its width that lies before the spot."""
    upward: bool = False
    name: str = ""
    """Of the point that it labels."""


Shape = Line | Marker | Text


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    shapes: Sequence[Shape]


def tint(colour: str, strength: float) -> str:
    """Mixed with white, since some publishers refuse a PDF with transparency."""
    return "#" + bytes(round(255 - (255 - part) * strength) for part in bytes.fromhex(colour[1:])).hex()
