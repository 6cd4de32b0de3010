"""Reads a table of questions or replies into rows that know where they came from. No message quotes a cell.

A column's name may be a dotted path. A number in it picks an item of a list, with -1 for the last, and a
name after a list picks that field of every item.
"""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hrbench.base import limits
from hrbench.base.cell_values import column_name
from hrbench.base.files import naming, read_text
from hrbench.base.json_lines import json_lines, parse_json
from hrbench.base.parquet_tables import read_parquet
from hrbench.errors import InputError, nearest, some

HEAD_BYTES = 4096
USERS = ("user", "human")

_SPREADSHEET_ERROR = re.compile(r"#(?:NAME\?|DIV/0!|VALUE!|REF!|NUM!|N/A|ERROR!)")
_NEXT_OBJECT = re.compile(r"\s*\{.*\}[ \t]*\n[\s\ufeff]*\{")
_ABSENT: Any = object()


@dataclass(frozen=True)
class Row:
    place: str
    """The file and the line or record."""
    cells: Mapping[str, Any]
    """The cells, keyed by `column_name`."""
    delimiter: str | None = None
    """What separates the cells, if the file is a sheet."""

    def get(self, column: str | None) -> Any:
        value = None if column is None else _at(self.cells, column)
        return None if value is _ABSENT else value

    def has(self, column: str) -> bool:
        return _at(self.cells, column) is not _ABSENT

    def text(self, column: str | None) -> str:
        """A cell as text, which is empty if there is no such cell. A chat gives its last user message."""
        value = self.get(column)
        if (asked := last_question(value)) is not None:
            return asked
        if isinstance(value, list | dict):
            raise self.fault(column, "must be text or a number, not a list or an object.")
        if self.delimiter and _SPREADSHEET_ERROR.fullmatch(value or ""):
            raise self.fault(
                column, "holds a spreadsheet's error. Format the column as text, and type it again."
            )
        return "" if value is None or (isinstance(value, float) and math.isnan(value)) else str(value)

    def each(self, column: str | None) -> list[Any]:
        """A cell's value in each repeat: the items of a list, a chat's last reply, or else the one value."""
        value = self.get(column)
        if self.delimiter:
            value = items if isinstance(items := _decoded(value), list) else value or None
        if isinstance(value, list) and (turns := chat(value)) is not None:
            return [None if turns[-1][0] in USERS else turns[-1][1]]
        items = (value or [None]) if isinstance(value, list) else [value]
        return [None if isinstance(item, float) and math.isnan(item) else item for item in items]

    def structure(self, column: str) -> Any:
        """A cell that holds a list or an object, which sheets and some hub datasets keep as JSON text."""
        value = self.get(column)
        if not isinstance(value, str):
            return value
        remedy = 'It must be a list, written as JSON: ["a", "b"].'
        return parse_json(value, f"{self.place}: {column}", remedy, _loads)

    def fault(self, column: str | None, message: str) -> InputError:
        return InputError(f"{self.place}: {column}: {message}")


def read_rows(path: Path, columns: Sequence[str] = (), rows: str | None = None) -> list[Row]:
    """Reads a table that must have `columns`. In a JSON file, `rows` is the dotted path of its list."""
    head, suffix = read_head(path), path.suffix.lower()
    if suffix == ".parquet" or head.startswith(b"PAR1"):
        found = _numbered(path, read_parquet(path))
    elif suffix in (".csv", ".tsv"):
        found = _sheet(path, [column for column in columns if "." not in column])
    elif suffix in (".jsonl", ".ndjson", ".zst") and not (rows or re.match(rb"\s*\[\s*\{", head)):
        found = read_json_lines(path)
    elif suffix == ".json" or re.match(rb"(\xef\xbb\xbf)?\s*[\[{]", head):
        found = _json(path, rows)
    else:
        raise InputError(f"{path}: unknown format. Use .jsonl, .json, .csv, .tsv or .parquet.")
    if not found:
        raise InputError(f"{path}: has no rows.")
    for column in columns:
        if not any(row.has(column) for row in found):
            raise InputError(f"{path}: no column '{column}'. {nearest(column, column_names(found))}")
    return found


def read_questions(path: Path, columns: Sequence[str]) -> list[Row]:
    """Reads a dataset's file, whose rows may be the one list in a JSON object, as in {"data": [...]}."""
    # A dataset is the user's own choice, and one problem's tests may be longer than any reply.
    with naming(path), limits.at_least(path.stat().st_size):
        try:
            return read_rows(path, columns)
        except NestedRows as error:
            if len(error.paths) > 1:
                raise InputError(
                    f"{path}: has several lists ({some(error.paths)}). Save one alone."
                ) from None
            return read_rows(path, columns, error.paths[0])


def read_head(path: Path) -> bytes:
    """A file's first bytes, by which its format is told. A Git LFS pointer is refused."""
    with naming(path), path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if b"version https://git-lfs.github.com/spec/" in head[:50]:
        raise InputError(
            f"{path}: is a Git LFS pointer, and not the file that it stands for. Run `git lfs pull` in its "
            "repository, or download the file itself."
        )
    return head


def column_names(rows: Sequence[Row]) -> list[str]:
    """The dotted paths of the first rows' cells. A chat counts as one cell."""
    return list(dict.fromkeys(name for row in rows[:100] for name in _leaves(row.cells)))


def chat(value: Any) -> list[tuple[str, str]] | None:
    """The role and the text of each message of a chat. None if the value is no chat."""
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str):
        value = value[0]  # The harness logs a chat as JSON text, in a list of its own.
    if isinstance(value, str) and value.startswith("[{"):
        value = _decoded(value)
    if not (value and isinstance(value, list) and all(isinstance(each, dict) for each in value)):
        return None
    turns = [(each.get("role", each.get("from")), _content(each)) for each in value]
    return [(role.lower(), text) for role, text in turns if isinstance(role, str)] or None


def last_question(value: Any) -> str | None:
    """A chat's last user message. None if the value is no chat."""
    turns = chat(value)
    return None if turns is None else next((text for role, text in turns[::-1] if role in USERS), "")


def _content(message: Mapping[str, Any]) -> str:
    """A message's text, in the fields of OpenAI, ShareGPT or OpenCompass."""
    content = next(filter(None, map(message.get, ("content", "value", "prompt", "text"))), "")
    if isinstance(content, list):
        return "\n".join(_content(part) if isinstance(part, dict) else str(part) for part in content).strip()
    return str(content)


def _at(value: Any, path: str) -> Any:
    first, dot, rest = path.partition(".")
    if isinstance(value := _decoded(value), list):
        if not re.fullmatch(r"-?\d{1,9}", first):
            items = [_at(item, path) for item in value]
            found = any(item is not _ABSENT for item in items)
            return [None if item is _ABSENT else item for item in items] if found else _ABSENT
        if -len(value) <= int(first) < len(value):
            return _at(value[int(first)], rest) if dot else value[int(first)]
    elif isinstance(value, Mapping):
        # A key may hold dots of its own, so each dot is tried as the end of the key.
        for end in (len(path), *(place for place, mark in enumerate(path) if mark == ".")):
            key, wanted = path[:end], column_name(path[:end])
            if key not in value:
                key = next((name for name in value if column_name(name) == wanted), key)
            if key in value:
                inner = value[key] if end == len(path) else _at(value[key], path[end + 1 :])
                if inner is not _ABSENT:
                    return inner
    return _ABSENT


def _decoded(value: Any) -> Any:
    """The list or object that a text holds as JSON, as a sheet's cell may. Anything else stays as it is."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        limits.check_json("a cell", value.encode(errors="replace"))
        with suppress(ValueError, RecursionError):
            return _loads(value)
    return value


def _leaves(value: Any, *path: str) -> Iterator[str]:
    if isinstance(value, list) and value and isinstance(value[0], dict) and chat(value) is None:
        value = value[0]
    if value and isinstance(value, Mapping):
        for key, item in value.items():
            yield from _leaves(item, *path, key)
    else:
        yield ".".join(path)


def read_json_lines(path: Path) -> list[Row]:
    lines = json_lines(path, "Give one JSON object a line.", lambda line: _loads(line.decode()))
    return [_row(place, record) for place, record in lines]


class NestedRows(InputError):
    """A JSON file is not itself a list of rows. `paths` are those of the lists in it, the longest first."""

    def __init__(self, message: str, paths: Sequence[str]) -> None:
        super().__init__(message)
        self.paths = paths


def _json(path: Path, rows: str | None) -> list[Row]:
    if _NEXT_OBJECT.match(text := read_text(path)) and not rows:
        return read_json_lines(path)
    whole = parse_json(text, str(path), "It must hold a list of objects, or one object a line.", _loads)
    if (records := _records(_at(whole, rows) if rows else whole)) is not None:
        return _numbered(path, records)
    if not (paths := [name for _, name in sorted(_tables(whole), key=lambda table: -table[0])]):
        return _numbered(path, [whole])
    fault = f"has no list of rows at '{rows}'" if rows else "not a list"
    raise NestedRows(f"{path}: {fault}. Give `rows` the path of its list: {' or '.join(paths[:10])}.", paths)


def _records(value: Any) -> list[Any] | None:
    """The items of a list, or of an object that numbers its rows, as OpenCompass writes them."""
    if isinstance(value, dict):
        return [item for key, item in value.items() if key.isdecimal()] or None
    return value if isinstance(value, list) else None


def _tables(value: Any, *path: str) -> Iterator[tuple[int, str]]:
    """The length and the path of each list of objects in a value."""
    if (records := _records(value)) and isinstance(records[0], dict) and chat(value) is None:
        yield len(records), ".".join(path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _tables(item, *path, key)


def _sheet(path: Path, columns: Sequence[str]) -> list[Row]:
    from hrbench.base.csv_tables import read_sheet

    sheet = read_sheet(path, columns)
    lines: dict[Any, Any] = sheet.to_dict("index")
    return [Row(f"{path}: line {number}", cells, sheet.attrs["delimiter"]) for number, cells in lines.items()]


def _numbered(path: Path, records: Sequence[Any]) -> list[Row]:
    limits.ROWS.check(path, len(records))
    return [_row(f"{path}: record {number}", record) for number, record in enumerate(records, start=1)]


def _row(place: str, record: Any) -> Row:
    if not isinstance(record, dict):
        raise InputError(f'{place}: must be a JSON object, as in {{"id": ...}}.')
    limits.COLUMNS.check(place, len(record))
    cells = {column_name(name): value for name, value in record.items()}
    if len(cells) < len(record):
        raise InputError(f"{place}: two columns differ only in letter case, spaces or dashes. Rename one.")
    return Row(place, cells)


def _loads(text: str) -> Any:
    # A decimal stays as it was written: a float would turn the answer 0.00001 into 1e-05.
    return json.loads(text, parse_float=str, parse_constant=lambda _: None, object_pairs_hook=_distinct)


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in pairs:
        if key in record:
            raise ValueError(f"the key '{key}' appears twice. Keep one")
        record[key] = value
    return record
