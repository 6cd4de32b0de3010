"""The one reader and writer of CSV and TSV tables, as people and spreadsheets save them."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from hrbench.errors import InputError
from hrbench.files import read_text, replacing

DELIMITERS = ",;\t|"
HEADER_WITHIN = 50
"""How many rows a title and notes may take above the header."""

# A spreadsheet runs a cell that starts like this as a formula, unless it is a plain number.
_FORMULA = re.compile(r"'*\s*(?![+-]\d+(?:\.\d+)?[k%]?$)[=+\-@]")

# The default of 128 KiB is less than one problem with its tests.
csv.field_size_limit(2**31 - 1)


def column_name(heading: str) -> str:
    """`Problem ID` is `problem_id`."""
    return re.sub(r"[\s_-]+", "_", heading.strip().casefold())


def read_sheet(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    """Read the table under the first row that has all of `columns`.

    Every cell is text without its outer spaces, and an empty one is "". Columns are named by
    `column_name`, and rows by the line that they start on. `attrs["delimiter"]` is the separator,
    which tells whether a comma can be a decimal mark.
    """
    text = read_text(path)
    if (position := text.find("\0")) >= 0:
        line = text.count("\n", 0, position) + 1
        raise InputError(
            f"{path}: line {line}: holds a NUL character. Remove it, and save the file as UTF-8."
        )
    delimiter, header_line, header = _find_header(path, text, [column_name(name) for name in columns])
    named = [position for position, name in enumerate(header) if name]
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"{path}: line {header_line}: two columns are named '{repeated[0]}'. Keep one.")
    lines, rows = [], []
    for line, cells in _rows(path, text, delimiter, after=header_line):
        if len(cells) != len(header) or header[-1] == "":
            if any(cells[named[-1] + 1 :]):
                raise InputError(
                    f"{path}: line {line}: has more cells than the header has names. "
                    f"Put quotes around a cell that holds {delimiter!r}, or name the column."
                )
            cells = (cells + [""] * len(header))[: len(header)]
        # Files that were joined end to end repeat their header.
        if cells[named[0]].casefold()[:1] == header[named[0]][:1] and all(
            column_name(cell) == name for cell, name in zip(cells, header, strict=True)
        ):
            continue
        lines.append(line)
        rows.append(cells)
    table = pd.DataFrame(rows, index=pd.Index(lines, name="line", dtype=int), columns=header, dtype=object)
    table = table.iloc[:, named].copy()
    table.attrs["delimiter"] = delimiter
    return table


def write_sheet(table: pd.DataFrame, path: Path) -> None:
    """Write CSV in which no text is a formula. `read_sheet` gives the text back, less outer spaces."""
    guarded = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        guarded[name] = table[name].astype(object).map(_guard, na_action="ignore")
    with replacing(path) as partial:
        guarded.to_csv(partial, index=False, header=[_guard(name) for name in table], lineterminator="\n")


def _guard(value: object) -> str:
    text = str(value).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd").strip()
    return f"'{text}" if _FORMULA.match(text) else text


def _cells(row: Iterable[str]) -> list[str]:
    return [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in map(str.strip, row)]


def _rows(path: Path, text: str, delimiter: str, *, after: int) -> Iterator[tuple[int, list[str]]]:
    """The rows below the header that have anything in them, each with its first line."""
    lines = itertools.islice(io.StringIO(text), after - 1, None)
    # A quoted cell may be padded, as in `"a" , b`, which the csv module's strict mode would refuse.
    # An extra last line shows instead whether a quote was left open.
    reader = csv.reader(itertools.chain(lines, ["\n", "\0"]), delimiter=delimiter, skipinitialspace=True)
    next(reader)
    line = after + reader.line_num
    for row in reader:
        if row == ["\0"]:
            return
        if row and row[-1].endswith("\0"):
            break
        if any(cells := _cells(row)):
            yield line, cells
        line = after + reader.line_num
    raise InputError(f"{path}: line {line}: a quote is opened and never closed. Close it, or remove it.")


def _find_header(path: Path, text: str, wanted: Sequence[str]) -> tuple[str, int, list[str]]:
    closest: list[str] = []
    for line, content in enumerate(itertools.islice(io.StringIO(text), HEADER_WITHIN), start=1):
        for delimiter in sorted(DELIMITERS, key=content.count, reverse=True):
            cells = next(csv.reader([content], delimiter=delimiter, skipinitialspace=True))
            names = [column_name(cell) for cell in _cells(cells)]
            if any(names) and set(wanted) <= set(names):
                return delimiter, line, names
            if len(set(wanted) & set(names)) > len(set(wanted) & set(closest)):
                closest = names
    needed = f"The header needs the columns {', '.join(wanted)}."
    if not closest:
        raise InputError(f"{path}: {'no header found' if text.strip() else 'the file is empty'}. {needed}")
    absent = ", ".join(f"'{name}'" for name in wanted if name not in closest)
    raise InputError(f"{path}: no column {absent} among {', '.join(filter(None, closest))}. {needed}")
