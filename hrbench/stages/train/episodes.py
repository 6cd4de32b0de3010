"""One GRPO rollout: what the policy wrote, and what came of it."""

from dataclasses import dataclass, replace

from hrbench.engines.request import Engine, Finish, Generation, Request
from hrbench.errors import RunError
from hrbench.stages.train.examples import Tokens


@dataclass(frozen=True)
class Episode:
    prompt: Tokens
    completion: Tokens
    reward: float
    cut_off: bool
    forced_at: int | None = None
    """The place of a token that was forced by a fair coin, for a task whose rewards are advantages."""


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


class AtTemperature:
    """The trainer's probabilities assume its own temperature, whatever a strategy asks for."""

    def __init__(self, engine: Engine, temperature: float) -> None:
        self._engine = engine
        self._temperature = temperature

    async def generate(self, request: Request) -> Generation:
        sampling = replace(request.sampling, temperature=self._temperature, top_p=1.0, repetition_penalty=1.0)
        return await self._engine.generate(replace(request, sampling=sampling))
