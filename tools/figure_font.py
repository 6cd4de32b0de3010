"""Cuts the font that the report's PDF figures embed down to Latin, Greek and common signs.

    python -m tools.figure_font Arimo-Regular.ttf

Arimo is in Debian's fonts-croscore. It has the widths of Arial and Helvetica, which browsers use for the SVG.
"""

import json
import sys

from fontTools import subset

from hrbench.report.drawing.lettering import FONT, GLYPHS

CHARACTERS = [
    *range(0x20, 0x7F),
    *range(0xA1, 0x180),
    *range(0x391, 0x3CA),
    *map(ord, "\u2013\u2014\u2018\u2019\u2212“”†…≤≥"),
]


def main() -> None:
    options = subset.Options(hinting=False, layout_features=[], name_IDs=["*"], recalc_timestamp=False)
    font, cutter = subset.load_font(sys.argv[1], options), subset.Subsetter(options)
    cutter.populate(unicodes=CHARACTERS)
    cutter.subset(font)
    subset.save_font(font, FONT, options)
    glyphs = {
        chr(code): [font.getGlyphID(name), round(1000 * font["hmtx"][name][0] / font["head"].unitsPerEm)]
        for code, name in font.getBestCmap().items()
    }
    GLYPHS.write_text(json.dumps(glyphs) + "\n")


if __name__ == "__main__":
    main()
