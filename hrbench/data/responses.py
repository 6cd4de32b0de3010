"""Reads the rows that `hrbench grade` is given."""

from dataclasses import dataclass

from hrbench.base.problem import Problem
from hrbench.data.gold import gold_cell
from hrbench.data.rows import Row
from hrbench.data.spec import Columns, DatasetSpec
from hrbench.domains.rules import DOMAINS
from hrbench.errors import nearest
from hrbench.graders.grade import Output
from hrbench.graders.markers import split_response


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
    if not (domain := DOMAINS.get(name := row.text("domain").strip().lower())):
        raise row.fault("domain", f"'{name}' is not valid. {nearest(name, DOMAINS)}")
    columns = Columns(answer="gold", options="options" if row.get("options") else (), func_name="func_name")
    if domain.gold_columns(columns) and not gold_cell(row, "gold").strip():
        raise row.fault("gold", f"missing. A {name} row needs the right answer.")
    return domain.read(Problem(row.text("id"), "", name), row, DatasetSpec("", "", name, columns=columns))
