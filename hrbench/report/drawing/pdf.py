"""A drawing as a PDF of one page, with its font embedded as publishers ask, and with no date."""

import itertools
import zlib
from collections.abc import Iterable
from functools import cache

from hrbench.report.drawing.lettering import FONT, glyphs, settable, width_of
from hrbench.report.drawing.shapes import Drawing, Line, Marker, Shape, Spot, Text

_ARC = 0.5523
"""Where the control points lie of the Bézier curve that is nearest to a quarter of the unit circle."""


def to_pdf(drawing: Drawing) -> bytes:
    height = f"{drawing.height:.0f}"
    content = "\n".join([f"1 0 0 -1 0 {height} cm 1 j", *map(_operators, drawing.shapes)])
    texts = (settable(shape.text) for shape in drawing.shapes if isinstance(shape, Text))
    used = {each: glyphs()[each] for each in sorted(set("".join(texts)))}
    widths = " ".join(f"{id} [{width}]" for id, width in used.values())
    # So that the text can be searched and copied.
    characters = [f"1 beginbfchar <{id:04x}> <{ord(each):04x}> endbfchar" for each, (id, _) in used.items()]
    return _file(
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {drawing.width:.0f} {height}] /Contents 4 0 R "
        "/Resources << /Font << /F 5 0 R >> >> >>".encode(),
        _stream(content.encode()),
        b"<< /Type /Font /Subtype /Type0 /BaseFont /HRBNCH+Arimo /Encoding /Identity-H "
        b"/DescendantFonts [6 0 R] /ToUnicode 9 0 R >>",
        "<< /Type /Font /Subtype /CIDFontType2 /BaseFont /HRBNCH+Arimo /FontDescriptor 7 0 R "
        "/CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >> "
        f"/CIDToGIDMap /Identity /W [{widths}] >>".encode(),
        b"<< /Type /FontDescriptor /FontName /HRBNCH+Arimo /Flags 4 /FontBBox [-544 -389 2797 1043] "
        b"/ItalicAngle 0 /Ascent 905 /Descent -212 /CapHeight 688 /StemV 80 /FontFile2 8 0 R >>",
        _font(),
        _stream(
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /Arimo def "
            f"/CMapType 2 def 1 begincodespacerange <0000> <ffff> endcodespacerange {' '.join(characters)} "
            "endcmap CMapName currentdict /CMap defineresource pop end end".encode()
        ),
    )


def _operators(shape: Shape) -> str:
    colour = " ".join(f"{part / 255:.3f}" for part in bytes.fromhex(shape.colour[1:]))
    match shape:
        case Line(spots, _, width, dash):
            return f"{colour} RG {width} w [{' '.join(map(str, dash))}] 0 d {_path(spots)} S"
        case Marker(spot, _, _, radius, hollow):
            outline = _path(shape.corners) if shape.corners else _circle(spot, radius)
            return f"{colour} RG 0.7 w [] 0 d {outline} s" if hollow else f"{colour} rg {outline} f"
        case Text((x, y), text, size, _, anchor, upward):
            before = anchor * width_of(text, size)
            matrix = f"1 0 0 -1 {x - before:.2f} {y:.2f}"
            if upward:
                matrix = f"0 -1 -1 0 {x:.2f} {y + before:.2f}"
            ids = "".join(f"{glyphs()[each][0]:04x}" for each in settable(text))
            return f"{colour} rg BT /F {size} Tf {matrix} Tm <{ids}> Tj ET"


def _path(spots: Iterable[Spot]) -> str:
    return " ".join(f"{x:.2f} {y:.2f} {'l' if index else 'm'}" for index, (x, y) in enumerate(spots))


def _circle(centre: Spot, radius: float) -> str:
    parts = [_path([(centre[0] + radius, centre[1])])]
    for turn in (1, 1j, -1, -1j):
        controls = (complex(*centre) + radius * turn * each for each in (1 + _ARC * 1j, _ARC + 1j, 1j))
        parts.append(" ".join(f"{each.real:.2f} {each.imag:.2f}" for each in controls) + " c")
    return " ".join(parts)


@cache
def _font() -> bytes:
    font = FONT.read_bytes()
    return _stream(font, b"/Length1 %d" % len(font))


def _stream(data: bytes, fields: bytes = b"") -> bytes:
    packed = zlib.compress(data)
    return b"<< /Filter /FlateDecode /Length %d %s >>\nstream\n%s\nendstream" % (len(packed), fields, packed)


def _file(*objects: bytes) -> bytes:
    parts = [b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n"]
    parts += [b"%d 0 obj\n%s\nendobj\n" % each for each in enumerate(objects, 1)]
    *starts, end = itertools.accumulate(map(len, parts))
    parts.append(b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1))
    parts += [b"%010d 00000 n \n" % start for start in starts]
    parts.append(b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, end))
    return b"".join(parts)
