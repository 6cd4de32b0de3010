"""One GRPO rollout: what the policy wrote, and what came of it."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hrbench.engines.request import Engine, Generation, Request, Sampling
from hrbench.stages.train.examples import Rollout, Tokens
from hrbench.strategies.answer import Answer


@dataclass(frozen=True)
class Episode:
    prompt: Tokens
    completion: Tokens
    reward: float
    cut_off: bool
    forced_at: int | None = None
    """The index of a token that was forced by a fair coin, for a task whose rewards are advantages."""


class Played(NamedTuple):
    """One run of a strategy: the policy's prompt, its rollout, and the strategy's answer."""

    prompt: Tokens
    rollout: Rollout
    answer: Answer

    def episode(self, reward: float) -> Episode:
        return Episode(self.prompt, self.rollout.target, reward, self.rollout.cut_off)


@dataclass(frozen=True)
class Recorder:
    """Stands between a strategy and the policy, and keeps what passes."""

    engine: Engine
    exchanges: list[tuple[Request, Generation]] = field(default_factory=list)

    async def generate(self, request: Request) -> Generation:
        generation = await self.engine.generate(request)
        self.exchanges.append((request, generation))
        return generation


@dataclass(frozen=True)
class WithSampling:
    """An engine that replaces a strategy's sampling settings with the recipe's, except for the cap."""

    engine: Engine
    sampling: Sampling

    async def generate(self, request: Request) -> Generation:
        sampling = replace(self.sampling, max_tokens=request.sampling.max_tokens)
        return await self.engine.generate(replace(request, sampling=sampling))
