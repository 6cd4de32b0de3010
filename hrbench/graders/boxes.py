r"""Finds the `\boxed{...}` of a text."""

import re
from dataclasses import dataclass

# TeX also takes one token with no braces, as in `\boxed 2`.
OPENING = re.compile(r"\\(?:boxed|fbox|framebox)(?:\s*\{| (?P<bare>-?\d+(?:\.\d+)?|[A-Za-z]\b))")
BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
NESTING = 50
"""A box that contains this many others is skipped, so that a looping reply takes linear time."""


@dataclass(frozen=True)
class Box:
    start: int
    end: int
    content: str | None
    """The text inside the box, or None if the box is never closed."""


def find_boxes(text: str) -> list[Box]:
    """The text's boxes by starting position, so an inner box follows its outer one."""
    openings = list(OPENING.finditer(text))
    closing = _closing_braces(text, openings[0].start()) if openings else {}
    boxes = []
    for place, opening in enumerate(openings):
        if opening["bare"]:
            boxes.append(Box(opening.start(), opening.end(), opening["bare"]))
        elif end := closing.get(opening.end()):
            if place + NESTING < len(openings) and openings[place + NESTING].start() < end:
                continue
            boxes.append(Box(opening.start(), end, text[opening.end() : end - 1].strip()))
        else:
            boxes.append(Box(opening.start(), len(text), None))
    return boxes


def last_box(text: str) -> str | None:
    return next((box.content for box in reversed(find_boxes(text)) if box.content), None)


def _closing_braces(text: str, start: int) -> dict[int, int]:
    """Maps the position after each opening brace to the position after its closing brace."""
    opened, closing = [], {}
    for brace in BRACE.finditer(text, start):
        if brace[0] == "{":
            opened.append(brace.end())
        elif brace[0] == "}" and opened:
            closing[opened.pop()] = brace.end()
    return closing
