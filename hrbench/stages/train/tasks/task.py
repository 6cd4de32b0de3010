"""The interface of a task, and the GRPO rollout that HRBench's three strategies share."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from hrbench.base.problem import Problem
from hrbench.models.binding import Binding
from hrbench.stages.rollout.run_strategy import Attempt, attempt
from hrbench.stages.train.episodes import Episode, Recorder
from hrbench.stages.train.examples import Example
from hrbench.stages.train.task_context import TaskContext
from hrbench.strategies.answer import Answer
from hrbench.strategies.outcome import Outcome, efficiency_reward


@dataclass(frozen=True)
class Task(ABC):
    """What a recipe teaches. A subclass's further fields are the recipe's `parameters`."""

    context: TaskContext
    rewards_are_advantages: ClassVar[bool] = False

    @abstractmethod
    async def make_example(self, problem: Problem) -> Example: ...

    async def play(
        self, problem: Problem, example: Example, group: Sequence[Binding], repeat: int
    ) -> list[Episode]:
        """An episode for each of the policy's bindings. Other roles replay the stored rollout `repeat`."""
        raise NotImplementedError

    async def run(self, problem: Problem, repeat: int, policy: Binding) -> Attempt:
        """Runs the strategy with `policy` in the trained role and the base model in the others."""
        inputs, base = self.context.inputs, replace(self.context.base, repeat=repeat)
        bindings = dict.fromkeys(inputs.method.roles, base) | {inputs.role: policy}
        return await attempt(problem, inputs.method, inputs.prompts, bindings)

    async def recorded(
        self, problem: Problem, repeat: int, policy: Binding
    ) -> tuple[Recorder, Answer, bool, int]:
        """Runs the strategy, and gives the policy's call, the answer, whether it is correct, and its cost."""
        recorder = Recorder(policy.engine)
        result = await self.run(problem, repeat, replace(policy, engine=recorder))
        correct = await self.context.is_correct(problem, result.answer.reply)
        return recorder, result.answer, correct, sum(call.tokens for call in result.calls)


@dataclass(frozen=True)
class EfficiencyTask(Task):
    """Rewards the whole strategy's outcome: by the recipe's own function, or with HRBench's weights."""

    alpha: float = 1.0
    beta: float = 0.5

    async def play(
        self, problem: Problem, example: Example, group: Sequence[Binding], repeat: int
    ) -> list[Episode]:
        reward = self.context.inputs.recipe.reward or partial(
            efficiency_reward, alpha=self.alpha, beta=self.beta
        )

        async def episode(policy: Binding) -> Episode:
            recorder, answer, correct, tokens = await self.recorded(problem, repeat, policy)
            outcome = Outcome(correct, tokens, example.full_think_tokens, answer.decision, answer.reply)
            return recorder.episode(reward(outcome))

        return await asyncio.gather(*map(episode, group))
