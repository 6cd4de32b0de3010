"""Reads a table of reference numbers: long, or wide with methods down and datasets or metrics across."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from hrbench.base import limits
from hrbench.base.cell_values import DecimalMarks
from hrbench.base.csv_tables import read_sheet, refuse_long_cells
from hrbench.claims.quantities import AVERAGE, METRICS, Quantity
from hrbench.errors import InputError, nearest
from hrbench.reference.values import Printed, is_blank, parse_tolerance, parse_value, shows_thousands
from hrbench.results.names import KINDS, Kind, Names, fold

TOLERANCE_POINTS = 2.0
TOLERANCE_PERCENT = 10.0

NOTES = ("where", "source", "confidence", "inferred", "doubt", "note")
_NOT_VALUES = (*KINDS, "metric", "tolerance", "repeats", "notes", "remarks", "comment", *NOTES)
_METRIC_NAMES = {fold(name): name for name in METRICS} | {
    **dict.fromkeys(["acc", "pass@1"], "accuracy"),
    **dict.fromkeys(["tok", "token", "avgtokens", "meantokens"], "tokens"),
    **dict.fromkeys(["red", "reduction"], "token_reduction"),
    "redtf": "training_reduction",
}


@dataclass(frozen=True)
class Number:
    quantity: Quantity
    value: Printed
    origin: str
    """The file and line that the number is in."""
    declared_tolerance: float
    tolerance_is_relative: bool
    alternatives: tuple[str, ...] = ()
    """All the methods that the number may be about, if the source does not say which."""
    unknown: str | None = None
    """A message that says which of the number's names is unknown, and gives the nearest known one."""
    where: str = ""
    source: str = ""
    confidence: str = ""
    inferred: str = ""
    """Which of the number's model, method and place the source does not state."""
    doubt: str = ""
    """The reason why missing this number would prove nothing."""
    note: str = ""
    repeats: int = 1
    """The number of runs that the published value is the mean of."""
    repeats_unstated: bool = False
    """True if it is a mean of runs whose number is unknown. It then has the noise of one run."""

    @property
    def statement(self) -> tuple[str, str, str]:
        """What tells one printed value from another, although it may be about several methods."""
        return self.origin, self.quantity.dataset, self.quantity.metric

    def tolerance(self, observed: float | None) -> float:
        """The tolerance in the metric's own unit, including the rounding of the printed value."""
        scale = self.value.nearer_end(observed or 0) / 100 if self.tolerance_is_relative else 1
        return self.declared_tolerance * scale + self.value.rounding

    def admits(self, observed: float) -> bool:
        return abs(self.value.distance(observed)) <= self.tolerance(observed) + 1e-9


def read_numbers(path: Path, names: Names, default_model: str | None = None) -> list[Number]:
    return numbers_in(read_sheet(path, ["method"], limits.NUMBERS), path, names, default_model)


def numbers_in(
    table: pd.DataFrame, path: Path, names: Names, default_model: str | None = None
) -> list[Number]:
    refuse_long_cells(table, path, limits.REMARK)
    if "value" in table:
        if absent := [name for name in ("dataset", "metric") if name not in table]:
            raise InputError(f"{path}: has a value column but no column '{absent[0]}'. Add it.")
        if misspelt := [name for name in table.columns if name != "tolerance" and name.startswith("tol")]:
            raise InputError(f"{path}: unknown column '{misspelt[0]}'. Did you mean 'tolerance'?")
        headings: dict[str, dict[str, str]] = {"value": {}}
    elif "dataset" in table and "metric" in table:
        raise InputError(f"{path}: no column 'value' among {', '.join(table.columns)}. Add it.")
    else:
        headings = {name: parse_heading(name) for name in table.columns if name not in _NOT_VALUES}
    if "model" not in table:
        if default_model is None:
            raise InputError(f"{path}: does not say which model it is about. Add a column 'model'.")
        table["model"] = default_model
    if "value" not in table:
        # A printed table names the model once, at the top of its block of rows.
        table["model"] = table["model"].mask(table["model"] == "").ffill().fillna("")
    notation = _notation(table, [name for name in (*headings, "tolerance") if name in table])
    numbers: list[Number] = []
    for line, row in table.to_dict("index").items():
        cells = {str(name): cell for name, cell in row.items()}
        for column, heading in headings.items():
            if not is_blank(cells[column]):
                entry = {"dataset": AVERAGE, **cells, **heading, "value": cells[column]}
                numbers += _numbers(entry, f"{path}: line {line}", column, names, notation)
    return numbers


def _notation(table: pd.DataFrame, columns: Sequence[str]) -> DecimalMarks:
    """The table's decimal mark, as its numbers show it or else as its delimiter suggests."""
    shown = DecimalMarks.shown_by(cell for name in columns for cell in table[name])
    if shown.point or shown.comma:
        return shown
    return DecimalMarks(point=table.attrs["delimiter"] == ",", comma=table.attrs["delimiter"] == ";")


def parse_heading(name: str) -> dict[str, str]:
    """The dataset and metric in a wide table's heading: `MATH500`, `Tok` or `MATH500 Acc (%)`."""
    words = [word for word in re.split(r"[_/:()\[\]%↑↓]+", name) if word]
    for cut in range(len(words)):
        for metric, dataset in ((words[cut:], words[:cut]), (words[: len(words) - cut], words[-cut:])):
            if "".join(metric) in _METRIC_NAMES:
                where = {"dataset": "_".join(dataset)} if cut else {}
                return {"metric": _METRIC_NAMES["".join(metric)], **where}
    return {"dataset": "_".join(words)}


def _numbers(
    entry: Mapping[str, str], origin: str, column: str, names: Names, notation: DecimalMarks
) -> Iterator[Number]:
    for field in (*KINDS, "metric"):
        if entry.get(field) == "":
            raise InputError(f"{origin}: {field}: is empty. Name it on every row that has a value.")
    typed = entry.get("metric", "tokens" if shows_thousands(entry["value"]) else "accuracy")
    metric = _METRIC_NAMES.get(fold(typed).strip("%↑↓"))
    if metric is None:
        raise InputError(f"{origin}: metric: unknown metric '{typed}'. {nearest(typed, METRICS)}")
    kind = METRICS[metric]
    tolerance = (TOLERANCE_PERCENT, True) if kind.is_relative else (TOLERANCE_POINTS, False)
    text = entry["value"]
    try:
        value = parse_value(text, kind, notation)
        column, text = "tolerance", entry.get("tolerance", "")
        if not is_blank(text):
            tolerance = parse_tolerance(text, kind, notation)
        if kind.is_relative and re.fullmatch(r"[1-9]\d?,\d{3}", joined := f"{entry['value']},{text}"):
            raise ValueError(f"It looks like the end of {joined}. Write that as {joined.replace(',', '')}.")
        column, text = "repeats", entry.get("repeats", "")
        is_stated = not is_blank(text) and text != "unstated"
        if is_stated and not re.fullmatch(r"[1-9][0-9]{0,5}(\.0)?", text):
            raise ValueError("Give the number of runs that the value is the mean of, from 1, or `unstated`.")
        repeats = int(float(text)) if is_stated else 1
        unstated = text == "unstated" or (value.is_mean and repeats == 1)
    except ValueError as error:
        raise InputError(f"{origin}: {column}: '{text}' is not valid. {error}") from None
    for choices in _methods(entry["method"], names):
        for method in choices:
            given: dict[Kind, str] = {"model": entry["model"], "method": method, "dataset": entry["dataset"]}
            ids = [names.find(key, name) or name for key, name in given.items()]
            quantity = Quantity(ids[0], ids[1], ids[2], metric, names.baselines)
            unknown = [names.unknown(key, name) for key, name in given.items() if not names.find(key, name)]
            if fault := quantity.fault():
                raise InputError(f"{origin}: {' '.join(unknown) or fault}")
            number = Number(quantity, value, origin, *tolerance, choices if len(choices) > 1 else ())
            number = replace(number, repeats=repeats, repeats_unstated=unstated)
            notes = {name: entry.get(name, "") for name in NOTES}
            yield replace(number, unknown=" ".join(unknown) or None, **notes)  # type: ignore[arg-type]


def _methods(text: str, names: Names) -> Iterator[tuple[str, ...]]:
    """`a & b` says that the value is true of both, and `a or b` that it is true of one of them."""
    for part in [text] if names.find("method", text) else map(str.strip, text.split("&")):
        if found := names.find("method", part):
            yield (found,)
        elif methods := names.either(part):
            yield methods
        else:
            yield tuple(names.find("method", name) or name for name in part.split(" or "))
