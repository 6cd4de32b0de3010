"""One GRPO rollout: what the policy wrote, and what came of it."""

from dataclasses import dataclass, replace

from hrbench.engines.request import Engine, Finish, Generation, Request, Sampling
from hrbench.errors import RunError
from hrbench.stages.train.examples import Tokens


@dataclass(frozen=True)
class Episode:
    prompt: Tokens
    completion: Tokens
    reward: float
    cut_off: bool
    forced_at: int | None = None
    """The index of a token that was forced by a fair coin, for a task whose rewards are advantages."""


class Recorder:
    """Stands between a strategy and the policy, and keeps the one sequence that is trained on."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._exchanges: list[tuple[Request, Generation]] = []

    async def generate(self, request: Request) -> Generation:
        generation = await self._engine.generate(request)
        self._exchanges.append((request, generation))
        return generation

    @property
    def exchange(self) -> tuple[Request, Generation]:
        if len(self._exchanges) != 1:
            raise RunError(
                f"the strategy called the trained role {len(self._exchanges)} times, and only one can count."
            )
        return self._exchanges[0]

    def episode(self, reward: float) -> Episode:
        request, generation = self.exchange
        return Episode(request.prompt, generation.token_ids, reward, generation.finish is Finish.LENGTH)


class WithSampling:
    """An engine that replaces a strategy's sampling settings with the recipe's, except for the cap."""

    def __init__(self, engine: Engine, sampling: Sampling) -> None:
        self._engine = engine
        self._sampling = sampling

    async def generate(self, request: Request) -> Generation:
        sampling = replace(self._sampling, max_tokens=request.sampling.max_tokens)
        return await self._engine.generate(replace(request, sampling=sampling))
