"""The parts of which all output is made. They hold plain text, and the writers add the markup."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "plain",
    "aside",
    "good",
    "bad",
    "open",
    "missing",
    "outcome",
    "bad_outcome",
    "warning",
    "caveat",  # A warning that the results may not be what they seem.
    "unusable_run",
    "failed_run",
    "failed_problems",
    "not_selected",
    "tally",
]
VERDICT_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("reproduced", "holds", "supported", "consistent"), "good"),
    **dict.fromkeys(("differs", "contradicted", "conflict"), "bad"),
    **dict.fromkeys(("inconclusive", "unresolvable"), "open"),
    "missing": "missing",
}


@dataclass(frozen=True)
class Note:
    """A line of text. Code that picks or styles notes reads the kind, and never the words."""

    text: str
    kind: Kind = "plain"


@dataclass(frozen=True)
class Quote:
    """The text of a model or a dataset, set apart so that it cannot pass for ours."""

    title: str
    text: str
    folded: bool = False
    """True if a page hides the text until the reader opens it."""


Content = str | Note | list[str]
"""What a table's cell holds. A list is a text followed by its details."""


@dataclass(frozen=True)
class Table:
    """A table whose rows have names, then figures, then remarks. A short row ends in blank cells."""

    title: str
    rows: Sequence[Sequence[Content]]
    names: Sequence[str]
    """The headings of the columns that say what a row is about."""
    figures: Sequence[str] = ()
    remarks: Sequence[str] = ()
    subject: str = ""
    """If given, a narrow screen joins the names in one column under this heading."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence["Block"]


Block = str | Note | Quote | Table | Section


def verdict_note(verdict: str, text: str = "") -> Note:
    """A verdict or an audit's finding, or a text about it, with the kind that gives it its colour."""
    return Note(text or verdict, VERDICT_KINDS.get(verdict, "aside"))


def notes(kind: Kind, texts: Iterable[str]) -> list[Note]:
    return [Note(text, kind) for text in texts]


def counted(number: int, one: str, many: str = "") -> str:
    """A number with its noun, such as `1 run` or `1,200 runs`."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"
