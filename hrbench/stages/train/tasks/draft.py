"""Speculation: the draft is trained on the outcome of both passes, and the base model makes the second."""

import asyncio
from dataclasses import dataclass, replace

from hrbench.base.problem import Problem
from hrbench.engines.request import Finish
from hrbench.stages.train.episodes import Recorder
from hrbench.stages.train.examples import Example, Rollout, Tokens
from hrbench.stages.train.tasks.task import EfficiencyTask


@dataclass(frozen=True)
class Draft(EfficiencyTask):
    async def make_example(self, problem: Problem) -> Example:
        context = self.context

        async def outcome(repeat: int) -> tuple[Tokens, Rollout]:
            recorder = Recorder(context.base.engine)
            result = await context.run_strategy(
                problem, repeat, replace(context.base, engine=recorder, repeat=repeat)
            )
            request, draft = recorder.exchange
            correct = await context.is_correct(problem, result.answer.reply)
            tokens = sum(call.tokens for call in result.calls)
            return request.prompt, Rollout(
                tuple(draft.token_ids), correct, tokens, draft.finish is Finish.LENGTH
            )

        prompts, rollouts = zip(*await asyncio.gather(*map(outcome, context.repeats)), strict=True)
        return await context.example(problem, prompts[0], rollouts)
