"""Hands a drawing to ReportLab, which measures its text and writes it as SVG and as PDF."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

from anyascii import anyascii
from reportlab.graphics import renderPDF, renderSVG, shapes
from reportlab.graphics.widgets.markers import makeMarker
from reportlab.lib.colors import HexColor
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont

from hrbench.report.drawing.shapes import RADII, Drawing, Line, Marker, Shape, Text

FONT = TTFont("Vera", "Vera.ttf")
"""The font that comes with ReportLab, and so is the same on every machine."""
FAMILY = "'DejaVu Sans', Verdana, sans-serif"
"""Browser fonts that have the same widths as Vera."""
LONGEST = 48

registerFont(FONT)


def width_of(text: str, size: float) -> float:
    """The text's width in the PDF or the SVG, whichever is wider. A missing glyph counts as square."""
    return sum(
        max(FONT.stringWidth(_in_font(each), size), 0 if each == _in_font(each) else size)
        for each in _one_line(text)
    )


def to_svg(drawing: Drawing, title: str) -> str:
    """The drawing as SVG with no XML prologue, so that it serves as a file and inside a page."""
    canvas = renderSVG.SVGCanvas(
        (drawing.width, drawing.height),
        useClip=True,
        fontHacks={FONT.fontName: {"family": FAMILY}},
        svgAttrs={
            "width": f"{drawing.width}pt",
            "height": f"{drawing.height}pt",
            "role": "img",
            "aria-label": _printable(title),
            "style": "text-rendering: geometricPrecision; font-kerning: none",
        },
    )
    renderSVG.draw(_converted(drawing, _one_line), canvas)
    # Its placeholders for a title and a description would show as a tooltip, and its id once for each plot.
    del canvas.svg.childNodes[:2]
    canvas.groupTree.removeAttribute("id")
    return str(canvas.svg.toxml())


def to_pdf(drawing: Drawing) -> bytes:
    """The drawing as PDF, with the font embedded, as publishers ask, and with a fixed date."""
    converted = _converted(drawing, lambda text: _in_font(_one_line(text)))
    return bytes(renderPDF.drawToString(converted, invariant=True))


def _printable(text: str) -> str:
    return " ".join(re.sub("[\0-\x1f\ud800-\udfff\ufffe\uffff]", " ", text).split())


def _one_line(text: str) -> str:
    text = unicodedata.normalize("NFC", _printable(text))
    return text if len(text) <= LONGEST else f"{text[: LONGEST // 2]}…{text[1 - LONGEST // 2 :]}"


def _in_font(text: str) -> str:
    return "".join(each if ord(each) in FONT.face.charToGlyph else anyascii(each) for each in text)


def _converted(drawing: Drawing, spell: Callable[[str], str]) -> Any:
    def at(x: float, y: float) -> tuple[float, float]:
        return round(float(x), 2), round(drawing.height - float(y), 2)

    def convert(shape: Shape) -> Any:
        colour = HexColor(shape.colour)
        match shape:
            case Line(spots) if not len(spots):
                return shapes.Group()
            case Line(spots, _, width, dash):
                points = [each for spot in spots for each in at(*spot)]
                return shapes.PolyLine(
                    points, strokeColor=colour, strokeWidth=width, strokeDashArray=dash or None
                )
            case Marker(spot, _, kind, radius, hollow):
                paint = {"strokeColor": colour if hollow else None, "fillColor": None if hollow else colour}
                x, y = at(*spot)
                size = 2 * radius * RADII[kind]
                return makeMarker(kind.title(), x=x, y=y, size=size, strokeWidth=0.7, **paint).draw()
            case Text((x, y), text, size, _, anchor, upward):
                style = {"fontName": FONT.fontName, "fontSize": size, "fillColor": colour}
                before = anchor * width_of(text, size)
                if upward:
                    string = shapes.String(-before, 0, spell(text), **style)
                    return shapes.Group(string, transform=(0, 1, -1, 0, *at(x, y)))
                # The SVG writer cuts twice the height to a whole number.
                return shapes.String(*at(x - before, round(2 * y) / 2), spell(text), **style)

    parts = map(convert, drawing.shapes)
    return shapes.Drawing(drawing.width, drawing.height, *parts, initialFontName=FONT.fontName)
