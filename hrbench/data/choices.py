"""Reads a multiple-choice row, and lays out its options."""

from dataclasses import replace
from string import ascii_uppercase as LETTERS

from hrbench.base.digests import digest
from hrbench.base.problem import Problem
from hrbench.data.rows import Row
from hrbench.data.spec import Columns, OptionLayout


def read_options(row: Row, columns: Columns) -> tuple[str, ...]:
    if columns.distractors:
        names, cells = "distractors", [row.text(name) for name in (columns.answer, *columns.distractors)]
    elif isinstance(columns.options, tuple):
        names, cells = ", ".join(columns.options), [row.text(name) for name in columns.options]
        # In a sheet, a question with fewer options leaves the last columns empty.
        while cells and not cells[-1].strip():
            cells.pop()
    else:
        names, cells = columns.options, row.structure(columns.options)
        if isinstance(cells, dict) and set(cells) == set(LETTERS[: len(cells)]):
            cells = [cells[letter] for letter in sorted(cells)]
    if not isinstance(cells, list) or not 2 <= len(cells) <= len(LETTERS):
        raise row.fault(names, f"must be a list of 2 to {len(LETTERS)} options.")
    if not all(isinstance(cell, str | int | float) and str(cell).strip() for cell in cells):
        raise row.fault(names, "every option must be text or a number, and none may be empty.")
    return tuple(str(cell).strip() for cell in cells)


def read_gold(row: Row, columns: Columns, options: tuple[str, ...]) -> str:
    """The letter of the right option. Without options, any letter is valid."""
    if columns.distractors:
        return LETTERS[0]
    answer = row.text(columns.answer).strip()
    letters = list(LETTERS[: len(options) or None])
    if columns.first_option is not None:
        numbers = {str(number): letter for number, letter in enumerate(letters, start=columns.first_option)}
        if answer not in numbers:
            raise row.fault(
                columns.answer, f"must be an option's number, counted from {columns.first_option}."
            )
        return numbers[answer]
    if (letter := answer.strip("().").upper()) in letters:
        return letter
    # A bare number could be an option's text, its index from 0 or its number from 1.
    if options.count(answer) == 1 and not (answer.isdecimal() and float(answer) <= len(options)):
        return letters[options.index(answer)]
    raise row.fault(
        columns.answer,
        f"must be a letter from A to {letters[-1]}, or one option's text. A small number is ambiguous: "
        "give the letter, or set `columns.first_option` in a dataset's manifest.",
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
