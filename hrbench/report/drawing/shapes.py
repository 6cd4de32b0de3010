"""What a drawing is made of. Lengths are in points, from the top left corner."""

from collections.abc import Sequence
from dataclasses import dataclass

Spot = tuple[float, float]

INK, GREY, GRID = "#222222", "#8a8a8a", "#ebebeb"
SOLID, DASHED, DOTTED = (), (4, 2.5), (1, 1.8)

RADII = {"circle": 1, "square": 0.9, "triangle": 1.4, "diamond": 1.3, "cross": 1.3}
"""The shapes of markers, and the sizes at which they look equally heavy."""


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


@dataclass(frozen=True)
class Text:
    spot: Spot
    """The anchor point, which lies on the text's baseline."""
    text: str
    size: float = 8
    colour: str = INK
    anchor: float = 0
    """The share of the text's width that lies before `spot`."""
    upward: bool = False


Shape = Line | Marker | Text


@dataclass(frozen=True)
class Drawing:
    width: int
    height: int
    shapes: Sequence[Shape]


def tint(colour: str, strength: float) -> str:
    """Mixes a colour with white, since some publishers refuse a PDF with transparency."""
    return "#" + bytes(round(255 - (255 - part) * strength) for part in bytes.fromhex(colour[1:])).hex()
