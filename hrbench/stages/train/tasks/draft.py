"""Speculation: the draft is trained on the outcome of both passes, and the base model makes the second."""

import asyncio
from dataclasses import dataclass, replace

from hrbench.base.problem import Problem
from hrbench.engines.request import Finish
from hrbench.stages.train.examples import Example, Rollout, Tokens
from hrbench.stages.train.tasks.task import EfficiencyTask


@dataclass(frozen=True)
class Draft(EfficiencyTask):
    async def make_example(self, problem: Problem) -> Example:
        context = self.context

        async def outcome(repeat: int) -> tuple[Tokens, Rollout]:
            policy = replace(context.base, repeat=repeat)
            recorder, _, correct, tokens = await self.recorded(problem, repeat, policy)
            request, draft = recorder.exchange
            cut_off = draft.finish is Finish.LENGTH
            return request.prompt, Rollout(tuple(draft.token_ids), correct, tokens, cut_off)

        prompts, rollouts = zip(*await asyncio.gather(*map(outcome, context.repeats)), strict=True)
        return await context.example(problem, prompts[0], rollouts)
