"""The example of a failure case: its question, and the transcript of each method's answer."""

import shlex
from collections.abc import Sequence

from hrbench.base.problem import Problem
from hrbench.results.graded_answers import GradedAnswer

EXCERPT = 900
"""Characters shown from each end of a long text."""


def gold_answer(problem: Problem) -> str:
    tests = [f"Input:\n{test.input}\nOutput:\n{test.output}" for test in problem.tests]
    return problem.gold or f"The program must pass {len(tests)} tests.\n\n" + "\n\n".join(tests)


def show_command(answers: Sequence[GradedAnswer]) -> str:
    """The command that prints these answers to one problem with nothing left out."""
    first, methods = answers[0], ",".join(answer.method for answer in answers)
    selectors = f"--models={first.model}", f"--methods={methods}", f"--datasets={first.dataset}"
    return shlex.join(["hrbench", "show", "RESULTS", *selectors, f"--problems={first.problem_id}"])


def excerpt(text: str) -> str:
    if len(text) <= 3 * EXCERPT:
        return text
    return f"{text[:EXCERPT]}\n\n[… {len(text) - 2 * EXCERPT:,} characters left out …]\n\n{text[-EXCERPT:]}"
