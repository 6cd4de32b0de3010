"""Prompt-Tuning: the model learns to choose its depth under the strategy's own prompt."""

import asyncio
from dataclasses import dataclass, replace

from hrbench.base.problem import Problem
from hrbench.models.modes import Mode
from hrbench.models.spec import BudgetSpec
from hrbench.stages.train.examples import Example, Rollout
from hrbench.stages.train.tasks.task import EfficiencyTask


@dataclass(frozen=True)
class Depth(EfficiencyTask):
    async def make_example(self, problem: Problem) -> Example:
        """Samples every depth under the inference prompt. No-think is a thinking budget of 0."""
        spec = self.base.spec
        adaptive = {Mode.THINK.name: spec.resolve(Mode.ADAPTIVE)}
        spec = replace(spec, budget=BudgetSpec(enforce=True), aliases={**spec.aliases, **adaptive})
        forcing = replace(self, base=replace(self.base, spec=spec))
        modes = [*map(Mode.within, (0, *self.inputs.recipe.rollouts.budgets)), Mode.ADAPTIVE]
        prompt = self.inputs.prompts.get("prompt")
        groups = await asyncio.gather(*(forcing.sample(problem, mode, prompt) for mode in modes))
        # The forced tokens count, since the trained model will have to write them.
        rollouts = [
            Rollout(sample.reply.token_ids, sample.correct, sample.reply.length, sample.reply.cut_off)
            for group in groups
            for sample in group
        ]
        return await self.example(problem, groups[0][0].reply.prompt_ids, rollouts)
