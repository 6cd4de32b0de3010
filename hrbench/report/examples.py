"""The example of a failure case: its question, and the transcript of each method's answer."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from hrbench.base.problem import Problem
from hrbench.results.opening import Results
from hrbench.results.runs import shares
from hrbench.results.transcripts import Transcript

EXCERPT = 900
"""Characters shown from each end of a long text."""


@dataclass(frozen=True)
class Example:
    problem: Problem | None
    answers: Sequence[tuple[Mapping[Any, Any], Transcript | None]]
    """Each one's row of `problems.csv`. The texts are None where the folder does not have them."""

    @property
    def gold(self) -> str:
        assert self.problem
        tests = [f"Input:\n{test.input}\nOutput:\n{test.output}" for test in self.problem.tests]
        return self.problem.gold or f"The program must pass {len(tests)} tests.\n\n" + "\n\n".join(tests)

    @property
    def command(self) -> str:
        """Prints it with nothing left out."""
        first, methods = self.answers[0][0], ",".join(row["method"] for row, _ in self.answers)
        selectors = f"--models={first['model']}", f"--methods={methods}", f"--datasets={first['dataset']}"
        return shlex.join(["hrbench", "show", "RESULTS", *selectors, f"--problems={first['problem_id']}"])


def read_example(results: Results, rows: pd.DataFrame) -> Example:
    by_rules = rows.reindex(columns=["correct_by_rules"])["correct_by_rules"].astype(str).str.casefold()
    rows = rows.assign(cut_off=shares(rows)["cut_off"], judged=rows["correct"] & (by_rules == "false"))
    records = rows.astype(object).where(rows.notna(), None).to_dict("records")
    dataset, id = records[0]["dataset"], records[0]["problem_id"]

    def transcript(row: Mapping[Any, Any]) -> Transcript | None:
        run = (row["model"], row["method"], dataset, row["repeat"])
        return next((each for each in results.transcripts(run) if each.problem_id == id), None)

    problem = next((each for each in results.asked(dataset) if each.id == id), None)
    return Example(problem, [(row, transcript(row)) for row in records])


def excerpt(text: str) -> str:
    if len(text) <= 3 * EXCERPT:
        return text
    return f"{text[:EXCERPT]}\n\n[… {len(text) - 2 * EXCERPT:,} characters left out …]\n\n{text[-EXCERPT:]}"
