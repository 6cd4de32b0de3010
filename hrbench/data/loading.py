"""From a dataset's manifest to its checked problems."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import reduce

import pandas as pd
import pandera.pandas as pa
from pandera.errors import SchemaErrors

from hrbench.base.problem import Problem
from hrbench.data.choices import lay_out, read_gold, read_options
from hrbench.data.code_tests import ask_for_function, is_cut_short, read_func_name, read_tests
from hrbench.data.rows import Row, read_rows
from hrbench.data.sources import dataset_files
from hrbench.data.spec import DatasetSpec
from hrbench.errors import InputError
from hrbench.graders.boxes import last_box

logger = logging.getLogger(__name__)

FAULTS_SHOWN = 10

_NUMBER = re.compile(r"[+-]?(?:0|[1-9]\d{0,17})(?:\.\d+)?(?:e[+-]?\d\d?)?")
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DATE = re.compile(rf"\d\d?-{_MONTH}|{_MONTH}-\d\d")
"""What a spreadsheet makes of the fractions 1/2 and 5/36."""


def load_problems(spec: DatasetSpec) -> list[Problem]:
    """The problems in the order of their file."""
    kept = _read(spec)
    _check_count(spec, len(kept))
    _check_cells(spec, list(kept.values()))
    problems = [_problem(spec, row, position) for position, row in kept.items()]
    if count := len(unpassable(problems)):
        cause = "an expected output is cut short" if spec.domain == "code" else "the solution boxes no answer"
        logger.warning("%s: %d of %d problems cannot be passed: %s.", spec.id, count, len(problems), cause)
    return problems


def load_questions(spec: DatasetSpec) -> Iterator[tuple[str, str]]:
    """Each problem's id with its bare question, both as the file has it and with the errata applied."""
    for position, row in _read(spec).items():
        for text in dict.fromkeys([row.text(spec.columns.problem), _corrected(spec, row)]):
            yield _id(spec, row, position), text


def unpassable(problems: Sequence[Problem]) -> list[Problem]:
    """The problems that a fault in the data makes every answer fail. They stay in, as in the paper."""
    return [
        problem
        for problem in problems
        if (any(map(is_cut_short, problem.tests)) if problem.domain == "code" else problem.gold is None)
    ]


def _read(spec: DatasetSpec) -> dict[int, Row]:
    rows = [row for file in dataset_files(spec) for row in read_rows(file, _needed_columns(spec))]
    # Positions are taken before the filter, so that a problem keeps its id in every selection.
    return _selected(rows, spec)


def _text_columns(spec: DatasetSpec) -> list[str]:
    columns = spec.columns
    gold = {"math": [columns.solution or columns.answer], "choice": [columns.answer, *columns.distractors]}
    return [*filter(None, [columns.id]), columns.problem, *gold.get(spec.domain, [])]


def _needed_columns(spec: DatasetSpec) -> list[str]:
    columns = spec.columns
    needed = [*_text_columns(spec), *(column for column, _ in spec.where)]
    if spec.domain == "choice" and not columns.distractors:
        needed += columns.options if isinstance(columns.options, tuple) else [columns.options]
    if spec.domain == "code":
        needed += filter(None, [columns.tests, columns.func_name, columns.starter_code])
    return list(dict.fromkeys(needed))


def _selected(rows: Sequence[Row], spec: DatasetSpec) -> dict[int, Row]:
    kept = dict(enumerate(rows))
    for column, values in spec.where:
        cells = [_comparable(row.text(column)) for row in rows]
        wanted = {_comparable(value): value for value in values}
        if absent := [value for key, value in wanted.items() if key not in cells]:
            raise InputError(
                f"dataset {spec.id}: where.{column}: no row has '{absent[0]}'. Correct or remove it. "
                "A value such as 007 needs quotes."
            )
        kept = {position: row for position, row in kept.items() if cells[position] in wanted}
    if spec.where:
        logger.info("%s: `where` keeps %d of %d rows.", spec.id, len(kept), len(rows))
    return kept


def _comparable(text: str) -> str:
    """A column of whole numbers is saved as 1.0, 2.0 once one of its cells is empty."""
    plain = unicodedata.normalize("NFKC", text).strip().casefold()
    if _NUMBER.fullmatch(plain) and (number := Decimal(plain)) == int(number):
        return str(int(number))
    return plain


def _check_count(spec: DatasetSpec, count: int) -> None:
    if not count:
        raise InputError(
            f"dataset {spec.id}: where: no row has all of these values. Change or remove the filter."
        )
    if spec.rows in (None, count):
        return
    fault = (
        f"dataset {spec.id}: rows: the manifest expects {spec.rows} problems, but there are {count}"
        f"{' after `where`' if spec.where else ''}."
    )
    if spec.rows_confirmed:
        raise InputError(
            f"{fault} If these are the problems that you want, "
            f"set `rows: {count}` in its manifest or in the study's override of it."
        )
    logger.warning("%s The expected count is unconfirmed, so these %d are used.", fault, count)


def _check_cells(spec: DatasetSpec, rows: Sequence[Row]) -> None:
    names = _text_columns(spec)
    filled = pa.Check.str_length(min_value=1)
    schema = pa.DataFrameSchema(
        {name: pa.Column(str, filled, unique=name == spec.columns.id) for name in names}
    )
    try:
        schema.validate(
            pd.DataFrame({name: [row.text(name).strip() for row in rows] for name in names}), lazy=True
        )
    except SchemaErrors as errors:
        # Pandera's own message quotes the cells, which a confidential dataset forbids.
        cases = errors.failure_cases.sort_values("index")
        faults = [
            f"{rows[index].place}: {column}: "
            + (
                "another row has this id. Make the ids unique."
                if cell
                else "empty. Fill it, or remove the row."
            )
            for index, column, cell in zip(
                cases["index"], cases["column"], cases["failure_case"], strict=True
            )
        ]
        more = [f"and {len(faults) - FAULTS_SHOWN} more."] if len(faults) > FAULTS_SHOWN else []
        raise InputError("\n".join(faults[:FAULTS_SHOWN] + more)) from None


def _check_gold(row: Row, column: str, gold: str) -> None:
    """Refuse what a spreadsheet may have changed, since no right answer would match it."""
    if row.delimiter and _DATE.fullmatch(gold):
        raise row.fault(column, "looks like a fraction that became a date. Write it as \\frac{1}{2}.")
    if row.delimiter not in (None, ",") and re.fullmatch(r"-?[\d.\s]+,\d+ ?%?", gold):
        raise row.fault(
            column,
            "in a file with semicolons or tabs, a comma between digits may be a decimal mark. "
            "Write a decimal as 0.5, a large number as 1234 and a list as 1, 2.",
        )


def _id(spec: DatasetSpec, row: Row, position: int) -> str:
    return row.text(spec.columns.id).strip() or str(position)


def _corrected(spec: DatasetSpec, row: Row) -> str:
    return reduce(lambda text, erratum: erratum.applied(text), spec.errata, row.text(spec.columns.problem))


def _problem(spec: DatasetSpec, row: Row, position: int) -> Problem:
    columns = spec.columns
    id, text = _id(spec, row, position), _corrected(spec, row).strip()
    match spec.domain:
        case "math":
            gold = last_box(row.text(columns.solution)) if columns.solution else row.text(columns.answer)
            _check_gold(row, columns.solution or columns.answer, gold or "")
            return Problem(id, text, "math", gold.strip() if gold else None)
        case "choice":
            options = read_options(row, columns)
            return lay_out(
                Problem(id, text, "choice", read_gold(row, columns, options), options), spec.options
            )
        case "code":
            tests = read_tests(row, columns)
            func_name = read_func_name(row, columns) if spec.call_tests == "call" else None
            problem = Problem(id, text, "code", tests=tests, func_name=func_name)
            return ask_for_function(problem, row.text(columns.starter_code)) if func_name else problem
