"""`problems.csv`: one row for each problem of each run. Every other table is computed from it."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pa
from pandera.errors import SchemaErrors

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
REQUIRED = [*CELL, "problem_id", "correct", "tokens"]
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
_NAMED = pa.Check(lambda names: names != "")
_FLAG = pa.Check.isin([True, False])
_COUNT = pa.Check(lambda counts: np.isfinite(counts) & (counts >= 0))
_NUMBERS = (Holds.COUNT, Holds.AMOUNT)


def _rule(name: str) -> pa.Column:
    """What a column's cells must be, with the remedy for one that is not."""
    if name in [*CELL, "problem_id"]:
        return pa.Column(None, _NAMED, description=f"Name the {name.removesuffix('_id')} on every row.")
    if name == "repeat":
        whole = [_COUNT, pa.Check(lambda repeats: repeats % 1 == 0), pa.Check.lt(2**63)]
        return pa.Column(
            float, whole, coerce=True, description="Number the repeats with whole numbers from 0."
        )
    if name == "correct":
        remedy = "Write true or false, or 1 or 0. Leave out a problem that was not graded."
        return pa.Column(None, _FLAG, description=remedy)
    if holds(name) is Holds.FLAG:
        return pa.Column(None, _FLAG, nullable=True, description="Write true or false, or leave it empty.")
    what = "a number of tokens" if "tokens" in name else "a number"
    remedy = f"Give {what}, 0 or more, or leave it empty if it is unknown."
    return pa.Column(float, _COUNT, coerce=True, nullable=True, description=remedy)


def check_problems(table: pd.DataFrame, origin: str = "per-problem results") -> pd.DataFrame:
    """The table with checked types and ranges, a `repeat` column, and no problem twice in a run."""
    if table.empty and table.columns.empty:
        table = pd.DataFrame(columns=LEADING)
    table = _conformed(table if "repeat" in table else table.assign(repeat=0), origin)
    types = dict.fromkeys(_holding(table, Holds.FLAG), "boolean") | dict.fromkeys([*CELL, "problem_id"], str)
    table = table.astype({**types, "repeat": int, "correct": bool})
    for name in set(_holding(table, Holds.LABEL, Holds.TEXT)) & set(COLUMNS) - set(LEADING):
        table[name] = table[name].astype(object).where(table[name].notna(), "")
    _refuse_duplicates(table, origin)
    return table[[*LEADING, *(name for name in table if name not in LEADING)]]


def read_problems_table(path: Path) -> pd.DataFrame:
    table = read_sheet(path, REQUIRED)
    refuse_long_cells(table.filter([*CELL, *_holding(table, Holds.FLAG, *_NUMBERS)]), path, limits.NAME)
    limits.RUNS.check(path, len(table[CELL].drop_duplicates()))
    for name in _holding(table, Holds.FLAG):
        flags = {text: _FLAGS.get(text.casefold(), text or None) for text in table[name].unique()}
        table[name] = table[name].map(flags)
    for name in _holding(table, *_NUMBERS):
        table[name] = _numbers(table[name], path, table.attrs["delimiter"])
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


def _conformed(table: pd.DataFrame, origin: str) -> pd.DataFrame:
    """Holds a table to its columns' rules, and words the failures for the person who has to mend it."""
    if absent := [name for name in LEADING if name not in table]:
        raise InputError(f"{origin}: no column {', '.join(map(repr, absent))}. Add it.")
    schema = pa.DataFrameSchema(
        {name: _rule(name) for name in [*LEADING, *_holding(table, Holds.FLAG, *_NUMBERS)]}
    )
    try:
        return schema.validate(table, lazy=True)
    except SchemaErrors as errors:
        cases = errors.failure_cases
        in_cells = cases.dropna(subset="index").drop_duplicates(["column", "index"]).sort_values("index")
        faults = []
        for case in (in_cells if len(in_cells) else cases).head(SHOWN).to_dict("records"):
            value = case["failure_case"]
            found = "is empty" if pd.isna(value) or value == "" else f"{value!r} is not valid"
            remedy = getattr(schema.columns.get(case["column"]), "description", None) or case["check"]
            faults.append(f"{origin}: {_place(table, case['index'])}: {case['column']}: {found}. {remedy}")
        if len(in_cells) > SHOWN:
            faults.append(f"{origin}: and {len(in_cells) - SHOWN:,} more.")
        raise InputError("\n".join(faults)) from None


def _place(table: pd.DataFrame, label: object) -> str:
    """Names a row for an error message: by its line, if the table was read from a file."""
    return f"{table.index.name or 'row'} {label}"


def _holding(table: pd.DataFrame, *kinds: Holds) -> list[str]:
    return [name for name in table.columns if holds(name) in kinds]


def _numbers(cells: pd.Series, path: Path, delimiter: str) -> pd.Series:
    texts, name = cells.unique(), str(cells.name)
    shown = DecimalMarks.shown_by(text for text in texts if not text.isdecimal())
    # Between commas, a count such as 1,23 is more likely a slip than a fraction of a token.
    notation = DecimalMarks(shown.point, shown.comma and delimiter != ",")
    values = {"": np.nan}
    for text in filter(None, texts):
        try:
            values[text] = float(
                text if text.isdecimal() else notation.read(text, thousands=holds(name) is Holds.COUNT)
            )
        except ValueError as error:
            remedy = error if text[0].isdecimal() else _rule(name).description
            raise InputError(
                f"{path}: line {cells.eq(text).idxmax()}: {name}: {text!r} is not valid. {remedy}"
            ) from None
    return cells.map(values)


def _refuse_duplicates(table: pd.DataFrame, origin: str) -> None:
    key = [*RUN, "problem_id"]
    again = table[table.duplicated(key)]
    if len(again):
        row = again.iloc[0]
        first = table.index[(table[key] == row[key]).all(axis="columns")][0]
        raise InputError(
            f"{origin}: {_place(table, again.index[0])}: problem_id: '{row['problem_id']}' is a duplicate of "
            f"{_place(table, first)} in the run {' '.join(row[CELL])} ({len(again):,} such in all). "
            "Remove it, or tell reruns apart in a `repeat` column."
        )
