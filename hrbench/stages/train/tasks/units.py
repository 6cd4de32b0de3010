"""ADR (arXiv:2510.10207): the model learns to divide its thinking into easy and hard units."""

import asyncio
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from hrbench.base.problem import Problem
from hrbench.engines.vocabulary import Vocabulary
from hrbench.models.binding import Binding
from hrbench.models.modes import Mode
from hrbench.models.reply import Reply
from hrbench.stages.train.episodes import Episode
from hrbench.stages.train.examples import Example, Rollout
from hrbench.stages.train.tasks.task import Task, question

REFLECTION = re.compile(r"\b(Wait|However|Alternatively)\b")
UNIT = re.compile(r"<(easy|hard)>((?:(?!</?(?:easy|hard)>).)+)</\1>", re.DOTALL)


@dataclass(frozen=True)
class Units(Task):
    separator: str = "\n\n"
    entropy: float = 0.1
    beta: float = 0.7

    async def make_example(self, problem: Problem) -> Example:
        """Makes an example of the first correct trace, compressed except for uncertain reflection."""
        for repeat in self.repeats:
            model = self.handle(repeat)
            start = model.start(question(problem), Mode.THINK)
            # A sample of its own, since Full-Think's rollouts are stored without entropies.
            trace = await model.resume(start, sample=1, scored=True)
            one_block = trace.reasoning and trace.reasoning in trace.text
            if trace.ended and one_block and await self.is_correct(problem, trace):
                units = await asyncio.gather(*(self._tagged(problem, *unit) for unit in self._units(trace)))
                opening = "" if start.thinking else self.base.spec.markers.open
                thinking = model.append(start, opening + self.separator.join(units))
                target = (
                    *model.append(model.end_thinking(thinking), trace.answer).token_ids,
                    trace.token_ids[-1],
                )
                return await self.example(problem, start.prompt_ids, [Rollout(target, True, len(target))])
        return await self.example(problem)

    async def play(
        self, problem: Problem, example: Example, group: Sequence[Binding], repeat: int
    ) -> list[Episode]:
        def count(text: str) -> int:
            return len(self.base.files.vocabulary.encode(text))

        played = await asyncio.gather(*(self.recorded(problem, repeat, policy) for policy in group))
        pass_rate = sum(each.rollout.correct for each in played) / len(played)
        reward = partial(units_reward, pass_rate=pass_rate, beta=self.beta, count=count)
        return [each.episode(reward(each.answer.reply.reasoning, each.rollout.correct)) for each in played]

    def _units(self, trace: Reply) -> Iterator[tuple[bool, str]]:
        """Yields whether each unit is hard, and its text. Adjacent paragraphs of one kind are one unit."""
        steps = paragraphs(trace, self.base.files.vocabulary, self.separator)
        for hard, run in groupby(steps, lambda step: step[1] is not None and step[1] >= self.entropy):
            yield hard, self.separator.join(text for text, _ in run)

    async def _tagged(self, problem: Problem, hard: bool, text: str) -> str:
        if hard:
            return f"<hard>{text}</hard>"
        if prompt := self.inputs.recipe_prompts.get("compress"):
            shorter = await self.handle().generate(question(problem), Mode.NO_THINK, prompt.given(steps=text))
            if shorter.ended and 0 < len(shorter.answer) < len(text):
                text = shorter.answer
        return f"<easy>{text}</easy>"


def paragraphs(trace: Reply, vocabulary: Vocabulary, separator: str) -> Iterator[tuple[str, float | None]]:
    """Each paragraph of the reasoning, and for one that reflects, the highest entropy among its tokens."""
    assert trace.entropies is not None

    def token_at(character: int) -> int:
        ids = trace.token_ids
        return bisect_right(
            range(len(ids)), character, key=lambda last: len(vocabulary.decode(ids[: last + 1]))
        )

    start = trace.text.index(trace.reasoning)
    for text in trace.reasoning.split(separator):
        if REFLECTION.search(text):
            yield text.strip(), max(trace.entropies[token_at(start) : token_at(start + len(text) - 1) + 1])
        elif text.strip():
            yield text.strip(), None
        start += len(text) + len(separator)


def units_reward(
    reasoning: str, correct: bool, pass_rate: float, beta: float, count: Callable[[str], int]
) -> float:
    """The product of ADR's four terms: format, correctness, unit consistency and mode."""
    units = UNIT.findall(reasoning)
    well_formed = bool(units) and not UNIT.sub("", reasoning).strip()
    consistent = all((kind == "hard") == bool(REFLECTION.search(text)) for kind, text in units)
    if not (well_formed and correct and consistent):
        return 0.0
    easy_share = sum(count(text) for kind, text in units if kind == "easy") / sum(
        count(text) for _, text in units
    )
    return mode_term(pass_rate, easy_share, 1 - easy_share, beta)


def mode_term(pass_rate: float, easy_share: float, hard_share: float, beta: float) -> float:
    """ADR's mode reward (arXiv:2510.10207): easy units pay if the group succeeds, hard ones if not."""
    return beta + (1 - beta) * (pass_rate * easy_share + (1 - pass_rate) * hard_share)
