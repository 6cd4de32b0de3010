"""Grades outputs."""

from typing import Self

from hrbench.data.problem import Problem
from hrbench.errors import RunError
from hrbench.graders.boxes import last_box
from hrbench.graders.grade import Grade, Output, Reason
from hrbench.graders.spec import GradingSpec


class Grader:
    def __init__(self, workers: int = 1) -> None:
        self._workers = workers

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        pass

    async def grade(self, problem: Problem, output: Output, spec: GradingSpec) -> Grade:
        if problem.domain != "math":
            raise RunError(f"There is no {problem.domain} grader yet.")
        answer = last_box(output.answer if spec.text == "answer" else output.whole)
        if answer is None:
            return Grade(False, None, (Reason.CUT_OFF if output.cut_off else Reason.NO_ANSWER).value)
        correct = answer == problem.gold
        return Grade(correct, answer, (Reason.CORRECT if correct else Reason.WRONG).value)
