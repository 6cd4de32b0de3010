"""Reads the tests of a code row, and tells a call-based problem what to define."""

import json
from dataclasses import replace

from hrbench.base.problem import CodeTest, Problem
from hrbench.data.rows import Row
from hrbench.data.spec import Columns

UNNAMED = "solve"
"""The function name that we ask for when call-based tests have none, as the authors' tests do."""

CUT_LENGTH = 200
"""An expected output this long that ends in '...' was cut by Codeforces' web pages, which show about 500."""


def read_tests(row: Row, columns: Columns) -> tuple[CodeTest, ...]:
    tests = row.structure(columns.tests)
    if not isinstance(tests, list) or not tests:
        raise row.fault(columns.tests, 'must be a list of one or more {"input": ..., "output": ...}.')
    for index, test in enumerate(tests):
        if not isinstance(test, dict) or not all(
            isinstance(test.get(key), str) for key in ("input", "output")
        ):
            raise row.fault(f"{columns.tests}[{index}]", "must have `input` and `output`, both as text.")
    return tuple(CodeTest(test["input"], test["output"]) for test in tests)


def read_func_name(row: Row, columns: Columns) -> str | None:
    """The function that the row's tests call, if they are call-based."""
    name = row.get(columns.func_name)
    if columns.func_name and str(name).lstrip().startswith("{"):
        name = row.structure(columns.func_name).get("func_name")
    if not name and any(test.get("testtype") == "functional" for test in row.structure(columns.tests)):
        name = UNNAMED
    if not name:
        return None
    if not isinstance(name, str) or not name.strip().isidentifier():
        raise row.fault(columns.func_name, "must be the name of a Python function.")
    for index, test in enumerate(read_tests(row, columns)):
        try:
            call_arguments(test)
            json.loads(test.output)
        except (ValueError, RecursionError):
            raise row.fault(
                f"{columns.tests}[{index}]",
                "a call-based test has one JSON argument a line as its input, and JSON as its output.",
            ) from None
    return name.strip()


def call_arguments(test: CodeTest) -> list[object]:
    return [json.loads(line) for line in test.input.split("\n") if line.strip()]


def ask_for_function(problem: Problem, starter_code: str) -> Problem:
    if starter_code.strip():
        request = f"Complete this code:\n\n```python\n{starter_code.rstrip()}\n```"
    else:
        count = len(call_arguments(problem.tests[0]))
        inputs = "one argument, the input" if count == 1 else f"{count} arguments, the inputs in their order"
        request = f"Define a function `{problem.func_name}` that takes {inputs}, and returns the answer."
    notice = "This problem is tested by calling a function, not through standard input and output."
    return replace(problem, text=f"{problem.text}\n\n{notice} {request}")


def is_cut_short(test: CodeTest) -> bool:
    """Whether the expected output lost its end, so that no right program can match it."""
    output = test.output.rstrip()
    # A drawing of a grid may end in dots of its own accord, but then has more of them.
    return len(output) >= CUT_LENGTH and output.endswith("...") and "..." not in output[:-3]
