"""A drawing as SVG, which is both a file of its own and a part of the page."""

import re
from collections.abc import Iterable
from html import escape

from hrbench.report.drawing.lettering import settable
from hrbench.report.drawing.shapes import Drawing, Line, Marker, Shape, Spot, Text

_NOT_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


def to_svg(drawing: Drawing, title: str) -> str:
    width, height = f"{drawing.width:.0f}", f"{drawing.height:.0f}"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
            f'viewBox="0 0 {width} {height}" role="img" aria-label="{_escape(title)}" fill="none" '
            'font-family="Arimo, Arial, Helvetica, sans-serif" stroke-linejoin="round" '
            'text-rendering="geometricPrecision">',
            *map(_element, drawing.shapes),
            "</svg>\n",
        ]
    )


def _element(shape: Shape) -> str:
    match shape:
        case Line(spots, colour, width, dash):
            dashes = f' stroke-dasharray="{" ".join(map(str, dash))}"' if dash else ""
            return f'<path d="{_path(spots)}" stroke="{colour}" stroke-width="{width}"{dashes}/>'
        case Marker((x, y), colour, _, radius, hollow, name):
            kind, outline = "circle", f'cx="{x:.1f}" cy="{y:.1f}" r="{radius}"'
            if shape.corners:
                kind, outline = "path", f'd="{_path(shape.corners)}Z"'
            paint = f'stroke="{colour}" stroke-width="0.7"' if hollow else f'fill="{colour}"'
            named = f' data-point="{_escape(name)}"' if name else ""
            return f"<{kind} {outline} {paint}{named}/>"
        case Text((x, y), text, size, colour, anchor, upward, name):
            more = {0: "", 0.5: ' text-anchor="middle"', 1: ' text-anchor="end"'}[anchor]
            more += f' transform="rotate(-90 {x:.1f} {y:.1f})"' * upward
            more += f' data-label="{_escape(name)}"' if name else ""
            words = escape(settable(text))
            return f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size}" fill="{colour}"{more}>{words}</text>'


def _path(spots: Iterable[Spot]) -> str:
    return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in spots)


def _escape(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text))
