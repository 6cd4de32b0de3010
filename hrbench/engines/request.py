"""A request, the generation that answers it, and what an engine must do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Protocol

from hrbench.base.digests import OPTIONAL, digest

TOP_LOGPROBS = 20
"""HRBench measures entropy over this many candidates."""


@dataclass(frozen=True)
class Sampling:
    temperature: float = 0.0
    top_p: float = 1.0
    repetition_penalty: float = 1.0
    max_tokens: int = 32_768
    top_k: int = field(default=0, metadata=OPTIONAL)
    min_p: float = field(default=0.0, metadata=OPTIONAL)
    presence_penalty: float = field(default=0.0, metadata=OPTIONAL)

    @property
    def optional(self) -> dict[str, float]:
        """The settings that are off at 0, as far as they are on. Only then do they enter a key."""
        values = {
            "top_k": int(self.top_k),
            "min_p": float(self.min_p),
            "presence_penalty": float(self.presence_penalty),
        }
        return {name: value for name, value in values.items() if value}

    @property
    def only_tempers(self) -> bool:
        """Whether it leaves the model's distribution as it is, but for the temperature."""
        return self == Sampling(self.temperature, max_tokens=self.max_tokens)


@dataclass(frozen=True)
class Source:
    """Who generates. It names weights by content or revision, never by where they lie."""

    weights: str
    engine: str
    dtype: str
    adapter: str | None = None
    settings: str | None = None
    """As JSON, any end tokens and server arguments that change what these weights write."""


@dataclass(frozen=True)
class Chat:
    """What a hosted model gets in the place of token ids."""

    messages: tuple[Mapping[str, str], ...]
    fields: Mapping[str, Any]
    """Those that switch the mode on, and the host's own."""
    omit: tuple[str, ...] = ()
    thinks: bool | None = field(default=None, compare=False)
    """Whether the reply should have reasoning. None if either is right."""
    cap_field: str = field(default="max_tokens", metadata=OPTIONAL)
    """In the key, since at some hosts one field bounds the thinking and the other does not."""


@dataclass(frozen=True)
class Expectation:
    """What the first call of a reply should bring if the model's manifest is right."""

    thinks: bool
    opened: bool | None = None
    """Whether the prompt opened the reasoning. A host does not say."""
    forced: bool = False
    """Whether a strategy opened it, so that reasoning says nothing about the mode's switch."""
    optional: bool = False
    """Whether the prompt leaves it to the model to think or not."""


@dataclass(frozen=True)
class Request:
    source: Source
    prompt: tuple[int, ...]
    sampling: Sampling
    stop: tuple[str, ...] = ()
    repeat: int = 0
    sample: int = 0
    scored: bool = field(default=False, compare=False)
    """Whether to keep each token's entropy and log-probability, which changes no token."""
    chat: Chat | None = None
    expects: Expectation | None = field(default=None, compare=False)

    @property
    def cap(self) -> int:
        """A hosted model's own fields may take the place of the study's cap."""
        fields = self.chat.fields if self.chat else {}
        caps = (fields.get("max_completion_tokens"), fields.get("max_tokens"), self.sampling.max_tokens)
        return int(next(cap for cap in caps if isinstance(cap, int | float)))

    @cached_property
    def key(self) -> str:
        # Spelled out, since stored generations are found by it: a new field must not change old keys.
        source, sampling = self.source, self.sampling
        return digest(
            {
                "source": [source.weights, source.adapter, source.engine, source.dtype],
                **({"settings": source.settings} if source.settings else {}),
                "prompt": digest(self.chat or self.prompt),
                "temperature": float(sampling.temperature),
                "top_p": float(sampling.top_p),
                "repetition_penalty": float(sampling.repetition_penalty),
                "max_tokens": int(sampling.max_tokens),
                **sampling.optional,
                "stop": self.stop,
                "repeat": self.repeat,
                "sample": self.sample,
            }
        )[:32]

    @property
    def seed(self) -> int:
        return int(self.key[:8], 16) >> 1


class Finish(StrEnum):
    END = "end"
    """The model ended its turn."""
    STOP = "stop"
    """It wrote one of the request's stop strings."""
    LENGTH = "length"


@dataclass(frozen=True)
class Generation:
    text: str
    """With special tokens and any stop string, without the token that ends the turn."""
    tokens: int
    finish: Finish
    token_ids: Sequence[int] = ()
    entropies: Sequence[float] | None = None
    """Of the top 20 candidates, renormalised and divided by ln 20, before temperature and penalties."""
    logprobs: Sequence[float] | None = None
    """Of the chosen tokens, before temperature and penalties."""
    reasoning: str | None = None
    """From a host that sends it apart from the text."""
    reasoning_tokens: int | None = None
    served_by: str | None = None
    """The model that a host says has answered."""
    finish_reason: str | None = None
    """A host's own word for the end, which its manifest may come to read in another way."""
    machine: str | None = None
    """The store's name for the machine that first asked for it. Version 0.1 kept none."""
    provider: str | None = None
    """Who ran the model, if a gateway says. Providers of one model differ, as in quantisation."""

    def __post_init__(self) -> None:
        # Version 0.1 stored a host's completion_tokens, also where they left the reasoning out.
        object.__setattr__(self, "tokens", with_reasoning(self.tokens, self.reasoning_tokens or 0))


def with_reasoning(tokens: int, reasoning: int) -> int:
    """A count that is smaller than that of the reasoning cannot include it."""
    return tokens + reasoning if tokens < reasoning else tokens


class Engine(Protocol):
    async def generate(self, request: Request) -> Generation:
        """Safe to call many times at once. Raises RunError when it cannot answer."""
        ...
