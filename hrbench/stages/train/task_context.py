"""What a task works with: the base model through the store, the method's strategy and the grader."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hrbench.base.call import Call
from hrbench.base.problem import Problem
from hrbench.graders.grade import Output
from hrbench.models.binding import Binding
from hrbench.models.handle import Model
from hrbench.models.modes import Mode
from hrbench.models.prompts import Prompt, Question
from hrbench.models.reply import Reply
from hrbench.stages.train.examples import Example, Rollout, Tokens, choose, reject
from hrbench.stages.train.inputs import TrainingInputs
from hrbench.stages.train.ungraded import GroupGrader
from hrbench.store.grades import StoredGrader


@dataclass(frozen=True)
class GradedReply:
    reply: Reply
    correct: bool
    tokens: int


@dataclass(frozen=True)
class TaskContext:
    inputs: TrainingInputs
    base: Binding
    grader: StoredGrader | GroupGrader

    @property
    def repeats(self) -> range:
        """A problem's K rollouts are K repeats, so that each has its own key and seed."""
        return range(self.inputs.recipe.rollouts.samples)

    def handle(self, repeat: int = 0) -> Model:
        return Model(replace(self.base, repeat=repeat), [])

    async def is_correct(self, problem: Problem, reply: Reply) -> bool:
        output = Output(reply.answer, reply.text, reply.cut_off)
        return (await self.grader.grade(problem, output)).correct

    async def sample(
        self, problem: Problem, mode: Mode, prompt: Prompt | None = None, binding: Binding | None = None
    ) -> list[GradedReply]:
        """Draws and grades K rollouts of the base model in one mode."""

        async def one(repeat: int) -> GradedReply:
            calls: list[Call] = []
            model = Model(replace(binding or self.base, repeat=repeat), calls)
            reply = await model.generate(question(problem), mode, prompt)
            return GradedReply(
                reply, await self.is_correct(problem, reply), sum(call.tokens for call in calls)
            )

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


def question(problem: Problem) -> Question:
    return Question(problem.text, problem.domain)
