"""Reads a multiple-choice row, and lays out its options."""

import re
from dataclasses import replace
from string import ascii_uppercase as LETTERS
from typing import Any

from hrbench.base.digests import digest
from hrbench.base.problem import Problem
from hrbench.data.gold import gold_cell, stated_answer, unwrapped
from hrbench.data.rows import Row
from hrbench.data.saved_values import saved_list
from hrbench.data.spec import Columns, OptionLayout
from hrbench.errors import InputError

_TYPESETTING = re.compile(r"\\(?:text|math)\w*|\\boxed|[${}*]")
_LABELLED = re.compile(r"\(?([A-Z])[).:]\s*(.+)", re.DOTALL)
"""A letter with its option's text, as in `B) blue`."""


def read_options(row: Row, columns: Columns) -> tuple[str, ...]:
    if columns.distractors:
        names, cells = "distractors", _right_and_wrong(row, columns)
    elif isinstance(columns.options, tuple):
        names, cells = ", ".join(columns.options), [row.text(name) for name in columns.options]
        # In a sheet, a question with fewer options leaves the last columns empty.
        while cells and not cells[-1].strip():
            cells.pop()
    else:
        names, cells = columns.options, _listed(row, columns.options)
        if isinstance(cells, dict) and set(cells) == set(LETTERS[: len(cells)]):
            cells = [cells[letter] for letter in sorted(cells)]
    if not isinstance(cells, list) or not 2 <= len(cells) <= len(LETTERS):
        raise row.fault(names, f"must be a list of 2 to {len(LETTERS)} options.")
    if not all(isinstance(cell, str | int | float) and str(cell).strip() for cell in cells):
        raise row.fault(names, "every option must be text or a number, and none may be empty.")
    return tuple(str(cell).strip() for cell in cells)


def _listed(row: Row, column: str) -> Any:
    try:
        return row.structure(column)
    except InputError:
        if items := saved_list(row.text(column)):
            return items
        raise


def _right_and_wrong(row: Row, columns: Columns) -> list[str]:
    """The right option, then the distractors. A list around the right one alone would give it away."""
    right, wrong = gold_cell(row, columns.answer), [row.text(name) for name in columns.distractors]
    listed = right.startswith(("['", '["')) and not any("[" in each for each in wrong)
    return [unwrapped(right) if listed else right, *wrong]


def read_gold(row: Row, columns: Columns, options: tuple[str, ...]) -> str:
    """The letter of the right option. Without options, any letter is valid."""
    if columns.distractors:
        return LETTERS[0]
    cell, letters = gold_cell(row, columns.answer).strip(), list(LETTERS[: len(options) or None])
    # Try the cell as typed first, since an option's own text may look like any of the other forms.
    for answer in (cell, bare := unwrapped(cell), _stated(bare)):
        if letter := _letter(answer, options, letters, columns.first_option):
            return letter
    if columns.first_option is not None:
        raise row.fault(columns.answer, f"must be an option's number, counted from {columns.first_option}.")
    raise row.fault(
        columns.answer,
        f"must be a letter from A to {letters[-1]}, or one option's text. A small number is ambiguous: "
        "give the letter, or set `columns.first_option` in a dataset's manifest.",
    )


def _stated(text: str) -> str:
    return _TYPESETTING.sub("", stated_answer(text) or text).strip()


def _letter(answer: str, options: tuple[str, ...], letters: list[str], first: int | None) -> str | None:
    # A column of whole numbers is saved as 1.0, 2.0 once one of its cells is empty.
    whole = re.sub(r"^(-?\d+)\.0*$", r"\1", answer)
    if first is not None:
        return {str(number): letter for number, letter in enumerate(letters, start=first)}.get(whole)
    if (letter := answer.strip("().").upper()) in letters:
        return letter
    for text in (answer, whole):
        # A bare number could be an option's text, its index from 0 or its number from 1.
        if options.count(text) == 1 and not (text.isdecimal() and float(text) <= len(options)):
            return letters[options.index(text)]
    labelled = _LABELLED.fullmatch(answer)
    return (
        labelled[1]
        if labelled and (labelled[1], labelled[2]) in zip(letters, options, strict=False)
        else None
    )


def lay_out(problem: Problem, layout: OptionLayout) -> Problem:
    """Put the options in order and add them to the text."""
    assert problem.gold
    right = LETTERS.index(problem.gold)
    order = list(range(len(problem.options)))
    if layout.order == "shuffled":
        # Sorting by digest gives the same order in every version of Python; random.shuffle need not.
        order.sort(key=lambda index: digest([layout.seed, problem.id, index]))
    elif layout.order == "right_first":
        order.sort(key=lambda index: index != right)
    options = tuple(problem.options[index] for index in order)
    numbered = layout.labels == "numbers"
    if numbered:
        shown = "Candidate answer: " + " ".join(
            f"({n}) {option}" for n, option in enumerate(options, start=1)
        )
    else:
        shown = "\n".join(f"{letter}) {option}" for letter, option in zip(LETTERS, options, strict=False))
    text = f"{problem.text}\n\n{shown}"
    return replace(problem, text=text, gold=LETTERS[order.index(right)], options=options, numbered=numbered)
