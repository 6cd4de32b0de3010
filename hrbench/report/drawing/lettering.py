"""The figures' font: its characters and their widths. `tools/figure_font.py` makes its files."""

import json
import unicodedata
from collections.abc import Mapping
from functools import cache
from pathlib import Path

FONT = Path(__file__).parent / "font" / "Arimo.ttf"
GLYPHS = FONT.with_suffix(".json")
LONGEST = 48


@cache
def glyphs() -> Mapping[str, tuple[int, int]]:
    """Each character's number in the font, and its width in thousandths of the font's size."""
    return {character: (id, width) for character, (id, width) in json.loads(GLYPHS.read_bytes()).items()}


def settable(text: str) -> str:
    """On one line and of bounded length, with each character that the font lacks spelt out."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    text = "".join(each if each in glyphs() else f"[U+{ord(each):04X}]" for each in text)
    return text if len(text) <= LONGEST else f"{text[: LONGEST // 2]}…{text[1 - LONGEST // 2 :]}"


def width_of(text: str, size: float) -> float:
    return sum(glyphs()[each][1] for each in settable(text)) * size / 1000
