"""`hrbench grade`: grades responses given as JSON Lines."""

import argparse
import asyncio
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from hrbench.base.concurrency import all_cores
from hrbench.base.problem import Problem
from hrbench.data.gold import gold_cell
from hrbench.data.rows import Row, read_json_lines
from hrbench.data.spec import Columns, DatasetSpec
from hrbench.domains.grader import Grader
from hrbench.domains.rules import DOMAINS, domain_of
from hrbench.errors import Exit, InputError, nearest
from hrbench.graders.code.sandbox import sandbox_problem
from hrbench.graders.grade import Output
from hrbench.graders.markers import split_response
from hrbench.graders.spec import GradingSpec, Limits


@dataclass(frozen=True)
class Response:
    id: str | int
    problem: Problem
    output: Output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        help="rows of {id, domain, response} with gold or tests; - reads standard input",
    )
    parser.add_argument(
        "--text",
        choices=["answer", "whole"],
        default=GradingSpec.text,
        help="grade the text after the reasoning (default), or the whole response",
    )
    parser.add_argument(
        "--comparison",
        choices=["lines", "exact"],
        default=GradingSpec.comparison,
        help="compare a program's output by line with a tolerance for decimals (default), or exactly",
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        default=GradingSpec.tolerance,
        help="the error allowed in a program's decimals (default: %(default)g)",
    )
    parser.add_argument(
        "--seconds", type=float, default=Limits.seconds, help="processor time a test (default: %(default)g)"
    )
    parser.add_argument("--no-sandbox", action="store_true", help="run generated programs unprotected")
    parser.add_argument("--workers", type=int, default=all_cores(), help="processes (default: one a core)")


def run(arguments: argparse.Namespace) -> Exit:
    if arguments.workers < 1:
        raise InputError("--workers: must be 1 or more.")
    if not 0 < arguments.seconds <= 3600:
        raise InputError("--seconds: must be above 0 and at most 3600.")
    if not 0 <= arguments.tolerance < 1:
        raise InputError("--tolerance: must be at least 0 and below 1.")
    spec = GradingSpec(
        tolerance=arguments.tolerance,
        text=arguments.text,
        comparison=arguments.comparison,
        sandbox=not arguments.no_sandbox,
        limits=Limits(seconds=arguments.seconds),
    )
    path = Path("/dev/stdin" if arguments.file == "-" else arguments.file)
    # Every row and the sandbox are checked first, so that bad input leaves no partial output.
    responses = [read_response(row) for row in read_json_lines(path)]
    if not responses:
        raise InputError(f"{path}: has no rows. Give one JSON object a line.")
    has_code = any(domain_of(response.problem.domain).runs_programs for response in responses)
    if has_code and spec.sandbox and (fault := sandbox_problem()):
        raise InputError(fault)
    asyncio.run(_grade(responses, spec, arguments.workers))
    return Exit.OK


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


async def _grade(responses: Sequence[Response], spec: GradingSpec, workers: int) -> None:
    async with Grader(workers) as grader:
        tasks = [asyncio.create_task(grader.grade(each.problem, each.output, spec)) for each in responses]
        try:
            for response, task in zip(responses, tasks, strict=True):
                print(json.dumps({"id": response.id, **asdict(await task)}), flush=True)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
