"""Takes an output along its dataset's chain of graders."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Self

from hrbench.data.problem import Problem
from hrbench.errors import InputError, nearest
from hrbench.graders.grade import Grade, Output
from hrbench.graders.rules import Rules
from hrbench.graders.spec import GradingSpec

Link = Callable[[Problem, Output, GradingSpec, Grade | None], Awaitable[Grade]]
"""A grader. It is given the verdict of the link before it, which it returns if it has nothing to add."""


class Grader:
    """Use it in `async with`. Any number of calls may wait at once; `workers` processes serve them."""

    def __init__(self, workers: int = 1, links: Mapping[str, Link] | None = None) -> None:
        self._rules = Rules(workers)
        self._links: dict[str, Link] = {"rules": self._rules, **(links or {})}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._rules.close()

    async def grade(self, problem: Problem, output: Output, spec: GradingSpec) -> Grade:
        """Raises RunError if grading itself fails, and InputError if it needs a sandbox that is missing."""
        for name in spec.chain:
            if name not in self._links:
                raise InputError(f"grading.chain: no grader '{name}' is set up. {nearest(name, self._links)}")
        grade = None
        for name in spec.chain:
            grade = await self._links[name](problem, output, spec, grade)
            if grade.correct:
                break
        assert grade
        return grade
