"""Writes blocks to the terminal or to a log, with rich."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from hrbench.text.blocks import Block, Content, Kind, Note, Quote, Section, Table
from hrbench.text.controls import printable

STYLES: dict[Kind, str] = {
    "aside": "dim",
    "good": "green",
    "outcome": "bold",
    **dict.fromkeys(("bad", "bad_outcome"), "bold red"),
    **dict.fromkeys(("open", "warning", "caveat"), "yellow"),
    **dict.fromkeys(("missing", "unusable_run", "failed_run"), "magenta"),
}
LOG_WIDTH = 130
"""The width of output to a log, where rich's default of 80 would fold every row."""
NAME_WIDTH = 20
"""A name that is no longer than this stays on one line. Any other text wraps between its words."""
BESIDE_PROSE = 24
"""The widest that a column grows beside one of sentences."""


def open_console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    file = getattr(stream, "unfiltered", stream)
    return Console(file=file, width=None if Console(file=file).is_terminal else LOG_WIDTH)


def write(*blocks: Block, console: Console | None = None) -> None:
    """Prints to stdout, unless a console is given."""
    console = console or open_console()
    for part in _parts(blocks, console.width):
        console.print(part, soft_wrap=isinstance(part, Text))


def as_text(blocks: Iterable[Block]) -> str:
    """The lines that `write` would print, with no colour. The blocks hold no table."""
    return "\n".join(part.plain for part in _parts(blocks, LOG_WIDTH) if isinstance(part, Text))


def styled(content: Content) -> Text:
    """The content with its kind's style, and with none of its own markup or control characters in force."""
    if isinstance(content, list):
        details = (styled(Note(f"· {line}", "aside")) for line in content[1:])
        return Text("\n").join([styled(content[0]), *details])
    note = Note(content) if isinstance(content, str) else content
    return Text(printable(note.text.expandtabs(4)), STYLES.get(note.kind, ""))


def _parts(blocks: Iterable[Block], width: int, indent: str = "") -> Iterator[Text | rich.table.Table]:
    for block in blocks:
        if isinstance(block, Table | Section) and block.title:
            yield styled(Note(indent + " ".join(block.title.split()), "outcome"))
        match block:
            case Table():
                yield from _fitted(block, width)
            case Section():
                yield from _parts(block.blocks, width, indent + "  ")
            case Quote():
                yield styled(f"{indent}{block.title}:")
                yield from (styled(f"    | {line}") for line in block.text.strip("\n").splitlines() or [""])
            case _:
                yield Text(indent) + styled(block)


class _Column:
    """A column's cells, the heading first, with the width of its longest line and the least that it needs."""

    def __init__(self, cells: Sequence[Content], longest_word: int, unwrapped: int = 0) -> None:
        self.cells, self.is_prose = list(map(styled, cells)), any(isinstance(cell, list) for cell in cells)
        text = "\n".join(cell.plain for cell in self.cells)
        self.widest = max(map(cell_len, text.split("\n")))
        word = min(max(map(cell_len, text.split()), default=0), longest_word)
        self.least = max(word, min(self.widest, unwrapped))


def _fitted(table: Table, width: int) -> Iterator[rich.table.Table]:
    """Fits a table to the width. Columns that do not fit go on in another that repeats the names."""
    cells = zip_longest([*table.names, *table.figures, *table.remarks], *table.rows, fillvalue="")
    names = [_Column(next(cells), width // 2, NAME_WIDTH) for _ in table.names]
    figures = [_Column(next(cells), width, width) for _ in table.figures]
    others = [*figures, *(_Column(column, width // 3) for column in cells)]
    if table.subject and _spare([*names, *others], width) < 0:
        joined = (", ".join(filter(None, map(str, row[: len(names)]))) for row in table.rows)
        names = [_Column([table.subject, *joined], NAME_WIDTH)]
    parts: list[list[_Column]] = [[]]
    for column in others:
        if parts[-1] and _spare([*names, *parts[-1], column], width) < 0:
            parts.append([])
        parts[-1].append(column)
    yield from (_rich_table([*names, *part], figures, width) for part in parts)


def _spare(columns: list[_Column], width: int) -> int:
    return width - 1 - sum(column.least + 2 for column in columns)


def _rich_table(columns: list[_Column], figures: list[_Column], width: int) -> rich.table.Table:
    """Builds rich's table with fixed widths, since rich would break words to narrow it."""
    spare, widths = max(_spare(columns, width), 0), {}
    most = BESIDE_PROSE if any(column.is_prose for column in columns) else width
    for done, column in enumerate(sorted(columns, key=lambda each: each.widest - each.least)):
        wanted = column.widest if column.is_prose else min(column.widest, max(most, column.least))
        widths[column] = min(wanted, column.least + spare // (len(columns) - done))
        spare -= widths[column] - column.least
    table = rich.table.Table(box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0))
    for each in columns:
        table.add_column(
            each.cells[0], justify="right" if each in figures else "left", overflow="fold", width=widths[each]
        )
    for row in zip(*(column.cells[1:] for column in columns), strict=True):
        table.add_row(*row)
    return table
