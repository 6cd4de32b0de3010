"""What all tasks share: the base model through the store, the method's strategy and the grader."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from hrbench.base.call import Call
from hrbench.base.problem import Problem
from hrbench.engines.request import Finish
from hrbench.errors import RunError
from hrbench.graders.grade import Output
from hrbench.models.binding import Binding
from hrbench.models.handle import Model
from hrbench.models.modes import Mode
from hrbench.models.prompts import Prompt, Question
from hrbench.models.reply import Reply
from hrbench.stages.rollout.run_strategy import Attempt, attempt
from hrbench.stages.train.episodes import Episode, Played, Recorder
from hrbench.stages.train.examples import Example, Rollout, Tokens, choose, reject
from hrbench.stages.train.inputs import TrainingInputs
from hrbench.stages.train.ungraded import GroupGrader
from hrbench.store.grades import StoredGrader
from hrbench.strategies.outcome import Outcome, efficiency_reward


@dataclass(frozen=True)
class GradedReply:
    reply: Reply
    correct: bool
    tokens: int

    def credited_to(self, *target: int) -> Rollout:
        return Rollout(target, self.correct, self.tokens, self.reply.cut_off)


@dataclass(frozen=True)
class Task(ABC):
    """What a recipe teaches. A subclass's further fields are the recipe's `parameters`."""

    inputs: TrainingInputs
    base: Binding
    grader: StoredGrader | GroupGrader
    rewards_are_advantages: ClassVar[bool] = False

    @abstractmethod
    async def make_example(self, problem: Problem) -> Example: ...

    async def play(
        self, problem: Problem, example: Example, group: Sequence[Binding], repeat: int
    ) -> list[Episode]:
        """An episode for each of the policy's bindings. Other roles replay the stored rollout `repeat`."""
        raise NotImplementedError

    @property
    def repeats(self) -> range:
        """A problem's K rollouts are K repeats, so that each has its own key and seed."""
        return range(self.inputs.recipe.rollouts.samples)

    def handle(self, repeat: int = 0, calls: list[Call] | None = None) -> Model:
        return Model(replace(self.base, repeat=repeat), [] if calls is None else calls)

    async def is_correct(self, problem: Problem, reply: Reply) -> bool:
        output = Output(reply.answer, reply.text, reply.cut_off)
        return (await self.grader.grade(problem, output)).correct

    async def sample(self, problem: Problem, mode: Mode, prompt: Prompt | None = None) -> list[GradedReply]:
        """Draws and grades K rollouts of the base model in one mode."""

        async def one(repeat: int) -> GradedReply:
            calls: list[Call] = []
            reply = await self.handle(repeat, calls).generate(question(problem), mode, prompt)
            correct = await self.is_correct(problem, reply)
            return GradedReply(reply, correct, sum(call.tokens for call in calls))

        return await asyncio.gather(*map(one, self.repeats))

    async def end_of_turn(self, problem: Problem) -> int:
        """The token that this model ends a turn with, of the several that its files may list."""
        ends = self.base.files.vocabulary.end_ids
        last = (sample.reply.token_ids[-1] for sample in await self.sample(problem, Mode.THINK))
        return next((token for token in last if token in ends), max(ends))

    async def example(
        self, problem: Problem, prompt: Tokens = (), rollouts: Sequence[Rollout] = ()
    ) -> Example:
        reference = await self.sample(problem, Mode.THINK)
        chosen = choose(rollouts)
        rejected = chosen and reject(rollouts, chosen)
        cut_off = [[sample.reply.cut_off for sample in reference], [rollout.cut_off for rollout in rollouts]]
        return Example(
            problem.id,
            full_think_tokens=sum(sample.tokens for sample in reference) / len(reference),
            full_think_accuracy=sum(sample.correct for sample in reference) / len(reference),
            cut_off_share=max(sum(flags) / len(flags) for flags in cut_off if flags),
            prompt=prompt,
            chosen=chosen.target if chosen else None,
            rejected=rejected.target if rejected else None,
        )

    async def run(self, problem: Problem, repeat: int, policy: Binding) -> Attempt:
        """Runs the strategy with `policy` in the trained role and the base model in the others."""
        inputs, base = self.inputs, replace(self.base, repeat=repeat)
        bindings = dict.fromkeys(inputs.method.roles, base) | {inputs.role: policy}
        return await attempt(problem, inputs.method, inputs.prompts, bindings)

    async def recorded(self, problem: Problem, repeat: int, policy: Binding) -> Played:
        """Runs the strategy, and credits its whole outcome to the policy's one call."""
        recorder = Recorder(policy.engine)
        result = await self.run(problem, repeat, replace(policy, engine=recorder))
        if (count := len(recorder.exchanges)) != 1:
            raise RunError(f"the strategy called the trained role {count} times, and only one can count.")
        request, generation = recorder.exchanges[0]
        correct = await self.is_correct(problem, result.answer.reply)
        tokens = sum(call.tokens for call in result.calls)
        rollout = Rollout(tuple(generation.token_ids), correct, tokens, generation.finish is Finish.LENGTH)
        return Played(request.prompt, rollout, result.answer)


@dataclass(frozen=True)
class EfficiencyTask(Task):
    """Rewards the whole strategy's outcome: by the recipe's own function, or with HRBench's weights."""

    alpha: float = 1.0
    beta: float = 0.5

    async def play(
        self, problem: Problem, example: Example, group: Sequence[Binding], repeat: int
    ) -> list[Episode]:
        reward = self.inputs.recipe.reward or partial(efficiency_reward, alpha=self.alpha, beta=self.beta)

        async def episode(policy: Binding) -> Episode:
            _, rollout, answer = played = await self.recorded(problem, repeat, policy)
            reference = example.full_think_tokens
            outcome = Outcome(rollout.correct, rollout.tokens, reference, answer.decision, answer.reply)
            return played.episode(reward(outcome))

        return await asyncio.gather(*map(episode, group))


def question(problem: Problem) -> Question:
    return Question(problem.text, problem.domain)
