"""Loads and checks the problems of a dataset's manifest."""

import json
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import reduce
from itertools import islice

from hrbench.base.cell_values import column_name
from hrbench.base.problem import Problem
from hrbench.data.choices import lay_out
from hrbench.data.copies import question_of, wording
from hrbench.data.gold import gold_cell
from hrbench.data.rows import USERS, Row, chat, column_names, read_questions
from hrbench.data.sources import dataset_files
from hrbench.data.spec import DatasetSpec
from hrbench.domains.rules import domain_of
from hrbench.errors import InputError

logger = logging.getLogger(__name__)

FAULTS_SHOWN = 10
LONGEST_KEPT = 100
"""The most characters in a kept cell. A longer one is a solution or a passage, and no category."""
MOST_KEPT = 30
"""The most columns that are kept unasked, since each is repeated for every answer."""

Read = Sequence[tuple[Row, Problem]]

_NUMBER = re.compile(r"[+-]?(?:0|[1-9]\d{0,17})(?:\.\d+)?(?:e[+-]?\d\d?)?")


def load_problems(spec: DatasetSpec) -> list[Problem]:
    """The dataset's problems in file order. Only the first of a question's duplicates is kept."""
    kept, domain = _read(spec), domain_of(spec.domain)
    _refuse(_empty_cells(spec, kept.values()))
    others = _kept_columns(spec, list(kept.values()))
    read = [(row, _problem(spec, row, position, others)) for position, row in kept.items()]
    if "ungradable" not in spec.keep and not spec.grading.grader:
        column = spec.columns.solution or spec.columns.answer
        faults = (
            f"{row.place}: {column}: {it}" for row, each in read if (it := domain.gold_fault(each, row))
        )
        _refuse(faults, "To run it as it is, set `keep: [ungradable]` in its manifest.")
    distinct = read if "copies" in spec.keep else _without_copies(spec, read)
    _refuse(_repeated_ids(spec, distinct))
    _check_count(spec, len(distinct), len(read))
    problems = [lay_out(each, spec.options) if each.options else each for _, each in distinct]
    for cause, count in Counter(filter(None, map(domain.unpassable, problems))).items():
        logger.warning("%s: %d of %d problems cannot be passed: %s.", spec.id, count, len(problems), cause)
    return problems


def load_questions(spec: DatasetSpec) -> Iterator[tuple[str, str, str]]:
    """Yields each question's first id, its text before and after the errata, and in math its gold cell."""
    ids: dict[str, str] = {}
    for position, row in _read(spec).items():
        gold = gold_cell(row, spec.columns.solution or spec.columns.answer) if spec.domain == "math" else ""
        for text in dict.fromkeys([row.text(spec.columns.problem), _corrected(spec, row)]):
            yield ids.setdefault(wording(text), _id(spec, row, position)), text, gold


def _read(spec: DatasetSpec) -> dict[int, Row]:
    needed = [*_problem_columns(spec), *(column for column, _ in spec.where), *(spec.columns.keep or ())]
    rows = [row for file in dataset_files(spec) for row in read_questions(file, list(dict.fromkeys(needed)))]
    # Positions are taken before the filter, so that a problem keeps its id in every selection.
    return _selected(rows, spec)


def _text_columns(spec: DatasetSpec) -> list[str]:
    columns = spec.columns
    return [*filter(None, [columns.id]), columns.problem, *domain_of(spec.domain).gold_columns(columns)]


def _problem_columns(spec: DatasetSpec) -> list[str]:
    others = domain_of(spec.domain).other_columns(spec.columns)
    return [*_text_columns(spec), *others, *filter(None, [spec.columns.context])]


def _kept_columns(spec: DatasetSpec, rows: Sequence[Row]) -> Sequence[str]:
    """The columns that results keep: those that the manifest lists, or else the short ones not in use."""
    if spec.columns.keep is not None or spec.confidential:
        return [column_name(name) for name in spec.columns.keep or ()]
    used = tuple(f"{column_name(name)}." for name in _problem_columns(spec))
    names = (name for name in map(column_name, column_names(rows)) if not f"{name}.".startswith(used))
    short = (
        name
        for name in names
        if 0 < len(name) <= LONGEST_KEPT and all(len(_cell(row.get(name))) <= LONGEST_KEPT for row in rows)
    )
    return list(islice(short, MOST_KEPT))


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    # NaN is the one value that differs from itself.
    return "" if value is None or value != value else str(value).strip()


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
    """Normalises a cell for filtering. Whole numbers may have been saved as 1.0 and 2.0."""
    plain = unicodedata.normalize("NFKC", text).strip().casefold()
    if _NUMBER.fullmatch(plain) and (number := Decimal(plain)) == int(number):
        return str(int(number))
    return plain


def _check_count(spec: DatasetSpec, count: int, with_copies: int) -> None:
    if not count:
        raise InputError(
            f"dataset {spec.id}: where: no row has all of these values. Change or remove the filter."
        )
    if spec.rows in (None, count, with_copies):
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


def _refuse(faults: Iterable[str], *remedy: str) -> None:
    """Raises one error that lists the faults. None may quote a cell, as datasets can be confidential."""
    if found := list(faults):
        more = [f"and {len(found) - FAULTS_SHOWN:,} more."] if len(found) > FAULTS_SHOWN else []
        raise InputError("\n".join([*found[:FAULTS_SHOWN], *more, *remedy]))


def _empty_cells(spec: DatasetSpec, rows: Iterable[Row]) -> Iterator[str]:
    names, gold = _text_columns(spec), (spec.columns.answer, spec.columns.solution)
    for row in rows:
        for name in names:
            is_structure = name in gold and isinstance(row.get(name), list | dict)
            if not (row.get(name) if is_structure else row.text(name).strip()):
                yield f"{row.place}: {name}: empty. Fill it, or remove the row."


def _without_copies(spec: DatasetSpec, read: Read) -> Read:
    """Drops duplicate questions, which would make every confidence interval too narrow."""
    firsts: dict[object, tuple[Row, Problem]] = {}
    conflicts = []
    for row, problem in read:
        first_row, first = firsts.setdefault(question_of(problem), (row, problem))
        if not domain_of(spec.domain).same_gold(first, problem):
            conflicts.append(f"{row.place}: has the question of {first_row.place}, with another gold answer.")
    _refuse(
        conflicts,
        "Correct or remove the wrong one. If the problems differ, set `keep: [copies]` in its manifest.",
    )
    if len(firsts) < len(read):
        counts = f"its {len(read):,} rows hold {len(firsts):,} different problems"
        logger.warning(
            "%s: %s, and each counts once. To answer each several times, set `repeats`.", spec.id, counts
        )
    return list(firsts.values())


def _repeated_ids(spec: DatasetSpec, read: Read) -> Iterator[str]:
    firsts: dict[str, Row] = {}
    for row, problem in read:
        if firsts.setdefault(problem.id, row) is not row:
            yield f"{row.place}: {spec.columns.id}: another row has this id. Make the ids unique."


def _id(spec: DatasetSpec, row: Row, position: int) -> str:
    return row.text(spec.columns.id).strip() or str(position)


def _corrected(spec: DatasetSpec, row: Row) -> str:
    return reduce(lambda text, erratum: erratum.applied(text), spec.errata, row.text(spec.columns.problem))


def _lead(spec: DatasetSpec, row: Row) -> list[str]:
    """What is shown before the question: a chat's system message, and the context."""
    turns = chat(row.get(column := spec.columns.problem)) or []
    if sum(role in USERS for role, _ in turns) > 1:
        remedy = f"To ask only the last one, set `columns.problem` to {column}.-1.content."
        raise row.fault(column, f"is a chat of several turns, and a problem is one question. {remedy}")
    return [*(text for role, text in turns if role == "system"), row.text(spec.columns.context)]


def _problem(spec: DatasetSpec, row: Row, position: int, kept: Sequence[str]) -> Problem:
    text = "\n\n".join(filter(None, map(str.strip, [*_lead(spec, row), _corrected(spec, row)])))
    whole = json.dumps(row.cells, default=str) if spec.grading.grader else None
    columns = {name: _cell(row.get(name)) for name in kept}
    question = Problem(_id(spec, row, position), text, spec.domain, columns=columns, row=whole)
    return domain_of(spec.domain).read(question, row, spec)
