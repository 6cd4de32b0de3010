"""Writes blocks as Markdown in which no text of a user's or a model's is markup."""

import re
from collections.abc import Iterable, Iterator

from hrbench.text.blocks import Block, Content, Note, Quote, Section, Table
from hrbench.text.controls import CONTROLS


def to_markdown(blocks: Iterable[Block], level: int = 1) -> str:
    """Writes blocks as Markdown. The outermost sections get headings of this `level`."""
    return "\n\n".join(part for block in blocks for part in _paragraphs(block, level)) + "\n"


def _paragraphs(block: Block, level: int) -> Iterator[str]:
    if isinstance(block, Quote | Table | Section) and block.title:
        yield f"{'#' * level} {_escape(block.title.removesuffix(':'))}"
    match block:
        case Section(_, blocks) if all(isinstance(each, str | Note) for each in blocks):
            yield "\n".join(f"- {line}" for each in blocks for line in _paragraphs(each, level))
        case Section(_, blocks):
            yield from (part for each in blocks for part in _paragraphs(each, level + 1))
        case Table():
            headings = [*block.names, *block.figures, *block.remarks]
            lines = [headings, ["---"] * len(headings), *block.rows]
            yield "\n".join(f"| {' | '.join(map(_inline, line))} |" for line in lines)
        case Quote():
            yield f"> {_escape(block.text)}"
        case _:
            yield _inline(block)


def _inline(content: Content) -> str:
    if isinstance(content, Note):
        stars = "**" if content.kind in ("outcome", "bad_outcome") else ""
        return f"{stars}{_escape(content.text)}{stars}"
    return _escape(content) if isinstance(content, str) else "<br>".join(map(_escape, content))


def _escape(text: str) -> str:
    plain = " ".join(CONTROLS.sub(" ", text).split())
    # An underscore between letters is no markup, and ids are full of them.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", plain)
