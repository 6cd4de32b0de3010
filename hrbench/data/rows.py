"""Reads a file of records into rows that know where they came from. No message quotes a cell."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hrbench.base.cell_values import column_name
from hrbench.base.files import read_text
from hrbench.base.json_lines import json_lines, parse_json
from hrbench.errors import InputError, nearest

_SPREADSHEET_ERROR = re.compile(r"#(?:NAME\?|DIV/0!|VALUE!|REF!|NUM!|N/A|ERROR!)")


@dataclass(frozen=True)
class Row:
    place: str
    """The file and the line or record."""
    cells: Mapping[str, Any]
    """The cells, keyed by `column_name`."""
    delimiter: str | None = None
    """What separates the cells, if the file is a sheet."""

    def get(self, column: str | None) -> Any:
        return None if column is None else self.cells.get(column_name(column))

    def text(self, column: str | None) -> str:
        """A cell as text, which is empty if there is no such cell."""
        value = self.get(column)
        if isinstance(value, list | dict):
            raise self.fault(column, "must be text or a number, not a list or an object.")
        if self.delimiter and _SPREADSHEET_ERROR.fullmatch(value or ""):
            raise self.fault(
                column, "holds a spreadsheet's error. Format the column as text, and type it again."
            )
        return "" if value is None or (isinstance(value, float) and math.isnan(value)) else str(value)

    def structure(self, column: str) -> Any:
        """A cell that holds a list or an object, which sheets and some hub datasets keep as JSON text."""
        value = self.get(column)
        if not isinstance(value, str):
            return value
        remedy = 'It must be a list, written as JSON: ["a", "b"].'
        return parse_json(value, f"{self.place}: {column}", remedy, _loads)

    def fault(self, column: str | None, message: str) -> InputError:
        return InputError(f"{self.place}: {column}: {message}")


def read_rows(path: Path, columns: Sequence[str]) -> list[Row]:
    """Read a file by its suffix. It must have the named columns."""
    match path.suffix.lower():
        case ".jsonl" | ".ndjson":
            rows = read_json_lines(path)
        case ".json":
            rows = _json_array(path)
        case ".parquet":
            rows = _parquet(path)
        case ".csv" | ".tsv":
            rows = _sheet(path, columns)
        case _:
            raise InputError(f"{path}: unknown format. Use .jsonl, .json, .csv, .tsv or .parquet.")
    if not rows:
        raise InputError(f"{path}: has no rows.")
    present = {key for row in rows for key in row.cells}
    for column in columns:
        if column_name(column) not in present:
            raise InputError(
                f"{path}: no column '{column}'. {nearest(column, present)} "
                "The manifest's `columns` says which column holds what."
            )
    return rows


def read_json_lines(path: Path) -> list[Row]:
    lines = json_lines(path, "Give one JSON object a line.", lambda line: _loads(line.decode()))
    return [_row(place, record) for place, record in lines]


def _json_array(path: Path) -> list[Row]:
    remedy = "A .json file holds one list of objects; name a file of JSON Lines .jsonl."
    records = parse_json(read_text(path), str(path), remedy, _loads)
    if not isinstance(records, list):
        raise InputError(f"{path}: not a list. {remedy}")
    return _numbered(path, records)


def _parquet(path: Path) -> list[Row]:
    from pyarrow import ArrowException, parquet

    try:
        return _numbered(path, parquet.read_table(path).to_pylist())
    except (ArrowException, OSError) as error:
        raise InputError(f"{path}: not a readable Parquet file: {error}") from None


def _sheet(path: Path, columns: Sequence[str]) -> list[Row]:
    from hrbench.base.csv_tables import read_sheet

    sheet = read_sheet(path, columns)
    return [
        Row(
            f"{path}: line {number}",
            {str(name): cell for name, cell in cells.items()},
            sheet.attrs["delimiter"],
        )
        for number, cells in sheet.to_dict("index").items()
    ]


def _numbered(path: Path, records: Iterable[Any]) -> list[Row]:
    return [_row(f"{path}: record {number}", record) for number, record in enumerate(records, start=1)]


def _row(place: str, record: Any) -> Row:
    if not isinstance(record, dict):
        raise InputError(f'{place}: must be a JSON object, as in {{"id": ...}}.')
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
