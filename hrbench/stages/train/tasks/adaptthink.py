"""AdaptThink (arXiv:2505.13417): the model learns to skip thinking by closing the block at once."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from hrbench.base.problem import Problem
from hrbench.models.binding import Binding
from hrbench.models.handle import Model
from hrbench.models.modes import Mode
from hrbench.models.reply import Reply
from hrbench.stages.train.episodes import Episode
from hrbench.stages.train.examples import Example
from hrbench.stages.train.tasks.task import Task, question


@dataclass(frozen=True)
class SkipThinking(Task):
    delta: float = 0.05
    no_think_tokens: int = 4096
    rewards_are_advantages: ClassVar[bool] = True

    async def make_example(self, problem: Problem) -> Example:
        return await self.example(problem)

    async def play(
        self, problem: Problem, example: Example, group: Sequence[Binding], repeat: int
    ) -> list[Episode]:
        """Forces half of the group into each mode, at the first token where the two modes differ."""
        base = self.handle(repeat)
        skipping = base.end_thinking(base.start(question(problem), Mode.THINK))
        # The original forces one fixed word. The base model's own first word serves any model.
        thought = await base.generate(question(problem), Mode.THINK)
        fork = _fork(skipping, thought)

        async def episode(member: int, policy: Binding) -> Episode:
            model = Model(policy, [])
            if fork is None or member % 2 == 0:
                skipped, reply = True, await model.resume(skipping, max_tokens=self.no_think_tokens)
            else:
                skipped, reply = False, await model.resume(model.truncate(thought, fork + 1))
            correct = await self.is_correct(problem, reply)
            advantage = adaptthink_advantage(correct, skipped, example.full_think_accuracy, self.delta)
            return Episode(reply.prompt_ids, reply.token_ids, advantage, reply.cut_off, fork)

        return await asyncio.gather(*(episode(*item) for item in enumerate(group)))


def adaptthink_advantage(correct: bool, skipped: bool, reference_accuracy: float, delta: float) -> float:
    """AdaptThink's advantage (arXiv:2505.13417), which is against the reference model, not the group."""
    return correct - reference_accuracy + delta * skipped


def _fork(skipping: Reply, thought: Reply) -> int | None:
    """The index of the first token where the replies differ. None if the base model did not think."""
    pairs = enumerate(zip(skipping.token_ids, thought.token_ids, strict=False))
    return next((place for place, (one, other) in pairs if one != other), None) if thought.reasoning else None
