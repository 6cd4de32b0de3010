"""`problems.csv`: one row for each problem of each run. Every other table is computed from it."""

import math
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from hrbench.base import limits
from hrbench.base.cell_values import DecimalMarks
from hrbench.base.csv_tables import read_sheet, refuse_long_cells, write_sheet
from hrbench.base.digests import digest
from hrbench.claims.quantities import Cell
from hrbench.errors import InputError
from hrbench.results.columns import COLUMNS, DECIMALS, Holds, holds
from hrbench.results.stopping import Stopping
from hrbench.results.study_json import ResultsDescription
from hrbench.results.transcripts import RunKey

PROBLEMS = "problems.csv"
CELL = ["model", "method", "dataset"]
RUN = [*CELL, "repeat"]
IDS = [*CELL, "problem_id"]
REQUIRED = [*IDS, "correct", "tokens"]
LEADING = [*RUN, "problem_id", "correct", "tokens"]
FAILURES = "failures.csv"
FAILURE_COLUMNS = [*RUN, "problem_id", "cause", "refused"]
SHOWN = 5

_FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "1,0"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "0,0"], False),
}
_IN_EVERY_CHECKSUM = [
    "repeat",
    "problem_id",
    "correct",
    "tokens",
    "reason",
    "decision",
    "cut_off",
    "generations",
]
"""The columns in every checksum. Others enter only if filled, so a new one changes no old checksum."""
_NUMBERS = (Holds.COUNT, Holds.AMOUNT)


def check_problems(table: pd.DataFrame, origin: str = "per-problem results") -> pd.DataFrame:
    """The table with its columns' types, a `repeat` column, and no problem twice in a run."""
    if table.columns.empty:
        table = pd.DataFrame(columns=LEADING)
    types = dict.fromkeys(_holding(table, Holds.FLAG), "boolean") | dict.fromkeys(IDS, "str")
    table = table.astype(types | dict.fromkeys(_holding(table, *_NUMBERS), "float"))
    table = table.assign(repeat=table.get("repeat", 0)).astype({"repeat": int, "correct": bool})
    for name in set(_holding(table, Holds.LABEL, Holds.TEXT)) & set(COLUMNS) - set(LEADING):
        table[name] = table[name].astype(object).where(table[name].notna(), "")
    _refuse_duplicates(table, origin)
    return table[[*LEADING, *(name for name in table if name not in LEADING)]]


def read_problems_table(path: Path) -> pd.DataFrame:
    """Reads a table as people write it, and names the first few cells that have to be mended."""
    table = read_sheet(path, REQUIRED)
    typed = _holding(table, Holds.FLAG, *_NUMBERS)
    refuse_long_cells(table[[*CELL, *typed]], path, limits.NAME)
    limits.RUNS.check(path, len(table[CELL].drop_duplicates()))
    faults = []
    for name in [*IDS, *typed]:
        table[name], wrong = _read_column(table[name], table.attrs["delimiter"])
        faults.append(wrong)
    if len(wrong := pd.concat(faults).sort_index(kind="stable")):
        lines = [f"{path}: line {line}: {fault}" for line, fault in wrong.head(SHOWN).items()]
        more = [f"{path}: and {len(wrong) - SHOWN:,} more."] if len(wrong) > SHOWN else []
        raise InputError("\n".join([*lines, *more]))
    return check_problems(table, str(path))


def write_problems_table(table: pd.DataFrame, path: Path) -> None:
    table = check_problems(table).copy()
    for name in _holding(table, Holds.COUNT):
        if (table[name].dropna() % 1 == 0).all():
            table[name] = table[name].astype("Int64")
    write_sheet(table, path)


def by_run(table: pd.DataFrame) -> Iterator[tuple[RunKey, pd.DataFrame]]:
    """Each run with its rows, in the order of the table."""
    runs: Iterable[tuple[Any, pd.DataFrame]] = table.groupby(RUN, sort=False)
    return (((model, method, dataset, int(repeat)), rows) for (model, method, dataset, repeat), rows in runs)


def among(table: pd.DataFrame, columns: list[str], keys: Iterable[object]) -> pd.Series:
    """A mask of the rows whose `columns` are one of the keys."""
    wanted = set(keys)
    return pd.Series([key in wanted for key in table[columns].itertuples(False, None)], table.index, bool)


def cell_checksums(
    table: pd.DataFrame, stopping: Stopping | None = None, *, but: Collection[Cell] = ()
) -> dict[str, str]:
    """A digest of the columns that verdicts read for each `model/method/dataset`, in any order of rows.

    The stopping rule enters every digest, so rows fail theirs if a rule is added, changed or removed.
    """
    later = [
        name
        for name, column in COLUMNS.items()
        if column.in_checksum and name not in [*CELL, *_IN_EVERY_CHECKSUM]
    ]
    rows = table.reindex(columns=[*CELL, *_IN_EVERY_CHECKSUM, *later]).sort_values(["repeat", "problem_id"])
    # A program that saves the table again may change the last digit of a fraction.
    rows = rows.round(dict.fromkeys(_holding(rows, Holds.AMOUNT), DECIMALS))
    rule = [[stopping.claim, stopping.scope, stopping.looks[-1].level]] if stopping else []

    def checksum(own: pd.DataFrame) -> str:
        filled = [name for name in later if own[name].dropna().astype(str).ne("").any()]
        cells = own[[*_IN_EVERY_CHECKSUM, *filled]].astype(str).to_numpy().tolist()
        return digest([*cells, *rule, *filled])[:32]

    return {"/".join(map(str, cell)): checksum(own) for cell, own in rows.groupby(CELL) if cell not in but}


def edited_cells(table: pd.DataFrame, written: ResultsDescription) -> set[Cell]:
    """The runs whose rows do not have the checksum that `written` records."""
    found, recorded = cell_checksums(table, written.stopping), written.checksums or {}
    cells = {*map(Cell._make, table[CELL].drop_duplicates().to_numpy()), *(run.cell for run in written.runs)}
    return {cell for cell in cells if found.get(key := "/".join(cell)) != recorded.get(key)}


def _holding(table: pd.DataFrame, *kinds: Holds) -> list[str]:
    return [name for name in table.columns if holds(name) in kinds]


def _read_column(cells: pd.Series, delimiter: str) -> tuple[pd.Series, pd.Series]:
    """A column's values, and the fault of each cell that has none. Each distinct text is read once."""
    texts, name = cells.unique(), str(cells.name)
    shown = DecimalMarks.shown_by(text for text in texts if holds(name) in _NUMBERS and not text.isdecimal())
    # Between commas, a count such as 1,23 is more likely a slip than a fraction of a token.
    notation = DecimalMarks(shown.point, shown.comma and delimiter != ",")
    values, faults = {}, {}
    for text in texts:
        try:
            values[text] = _value(text, name, notation)
        except ValueError as remedy:
            faults[text] = f"{name}: {f'{text!r} is not valid' if text else 'is empty'}. {remedy}"
    return cells.map(values), cells[cells.isin(faults)].map(faults).astype(object)


def _value(text: str, name: str, notation: DecimalMarks) -> object:
    """A cell's value, or a ValueError that gives the remedy. A cell that may be unknown may be empty."""
    if name in IDS:
        if not text:
            raise ValueError(f"Name the {name.removesuffix('_id')} on every row.")
        return text
    if not text and name not in ("repeat", "correct"):
        return None
    if holds(name) is Holds.FLAG:
        if text.casefold() in _FLAGS:
            return _FLAGS[text.casefold()]
        if name == "correct":
            raise ValueError("Write true or false, or 1 or 0. Leave out a problem that was not graded.")
        raise ValueError("Write true or false, or leave it empty.")
    is_number = text.lstrip(".,")[:1].isdecimal()
    number = float(notation.read(text, thousands=holds(name) is Holds.COUNT)) if is_number else math.nan
    if name == "repeat" and not (number.is_integer() and number < 2**63):
        raise ValueError("Number the repeats with whole numbers from 0.")
    if not math.isfinite(number):
        what = "a number of tokens" if "tokens" in name else "a number"
        raise ValueError(f"Give {what}, 0 or more, or leave it empty if it is unknown.")
    return number


def _refuse_duplicates(table: pd.DataFrame, origin: str) -> None:
    key = [*RUN, "problem_id"]
    again = table[table.duplicated(key)]
    if len(again):
        row = again.iloc[0]
        first = table.index[(table[key] == row[key]).all(axis="columns")][0]
        place = table.index.name or "row"
        raise InputError(
            f"{origin}: {place} {again.index[0]}: problem_id: '{row['problem_id']}' is a duplicate of "
            f"{place} {first} in the run {' '.join(row[CELL])} ({len(again):,} such in all). "
            "Remove it, or tell reruns apart in a `repeat` column."
        )
