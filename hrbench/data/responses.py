"""Reads the rows that `hrbench grade` is given."""

from dataclasses import dataclass

from hrbench.base.problem import Problem
from hrbench.data.choices import read_gold, read_options
from hrbench.data.code_tests import read_func_name, read_tests
from hrbench.data.gold import gold_cell, math_gold
from hrbench.data.rows import Row
from hrbench.data.spec import Columns
from hrbench.errors import nearest
from hrbench.graders.grade import Output
from hrbench.graders.markers import split_response

COLUMNS = Columns(answer="gold", func_name="func_name")


@dataclass(frozen=True)
class Response:
    id: str | int
    problem: Problem
    output: Output


def read_response(row: Row) -> Response:
    if not row.text("id").strip():
        raise row.fault("id", "missing. Give each row an id, which its verdict repeats.")
    if not isinstance(response := row.get("response"), str):
        raise row.fault("response", 'must be the model\'s output as text; "" if it gave none.')
    if not isinstance(cut_off := row.get("cut_off"), bool | None):
        raise row.fault("cut_off", "must be true or false.")
    return Response(row.get("id"), _problem(row), split_response(response, cut_off=bool(cut_off)))


def _problem(row: Row) -> Problem:
    id = row.text("id")
    match domain := row.text("domain").strip().lower():
        case "math" | "choice" if not gold_cell(row, "gold").strip():
            raise row.fault("gold", f"missing. A {domain} row needs the right answer.")
        case "math":
            return Problem(id, "", "math", math_gold(gold_cell(row, "gold")))
        case "choice":
            options = read_options(row, COLUMNS) if row.get("options") else ()
            return Problem(id, "", "choice", read_gold(row, COLUMNS, options), options)
        case "code":
            return Problem(
                id, "", "code", tests=read_tests(row, COLUMNS), func_name=read_func_name(row, COLUMNS)
            )
    raise row.fault("domain", f"'{domain}' is not valid. {nearest(domain, ['math', 'choice', 'code'])}")
