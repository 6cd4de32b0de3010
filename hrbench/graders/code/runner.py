"""Runs a program on a problem's tests, up to the first that it fails."""

import asyncio

from hrbench.base.problem import Problem
from hrbench.errors import InputError
from hrbench.graders.code.output import same_json, same_lines, same_text
from hrbench.graders.code.sandbox import probe, sandboxed
from hrbench.graders.grade import Reason
from hrbench.graders.spec import GradingSpec, Limits


class CodeRunner:
    def __init__(self, slots: asyncio.Semaphore) -> None:
        self._slots = slots
        self._probing = asyncio.Lock()
        self._faults: dict[Limits, str | None] = {}

    async def _require_sandbox(self, limits: Limits) -> None:
        async with self._probing:
            if limits not in self._faults:
                self._faults[limits] = await probe(limits)
        if fault := self._faults[limits]:
            raise InputError(fault)

    async def test(self, problem: Problem, program: str, spec: GradingSpec) -> Reason:
        if not problem.tests:
            raise InputError(f"problem {problem.id}: has no tests, so any program would pass. Give it some.")
        if spec.sandbox:
            await self._require_sandbox(spec.limits)
        exact = spec.comparison == "exact"
        async with (
            self._slots,
            sandboxed(program, problem.func_name, spec.limits, contained=spec.sandbox) as sandbox,
        ):
            for test in problem.tests:
                # Codeforces' tests have Windows line ends, which its own judges' input() drops.
                execution = await sandbox.run(test.input if exact else test.input.replace("\r\n", "\n"))
                if execution.failure:
                    return execution.failure
                if problem.func_name:
                    passed = same_json(test.output, execution.output, 0 if exact else spec.tolerance)
                elif exact:
                    passed = same_text(test.output, execution.output)
                else:
                    passed = same_lines(test.output, execution.output, spec.tolerance)
                if not passed:
                    return Reason.WRONG
        return Reason.CORRECT
