"""Speculation: the draft is trained on the outcome of both passes, and the base model makes the second."""

import asyncio
from dataclasses import dataclass, replace

from hrbench.base.problem import Problem
from hrbench.stages.train.examples import Example
from hrbench.stages.train.tasks.task import EfficiencyTask


@dataclass(frozen=True)
class Draft(EfficiencyTask):
    async def make_example(self, problem: Problem) -> Example:
        played = await asyncio.gather(
            *(self.recorded(problem, repeat, replace(self.base, repeat=repeat)) for repeat in self.repeats)
        )
        return await self.example(problem, played[0].prompt, [each.rollout for each in played])
