"""A study's `judge` block as typed objects."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hrbench.models.prompts import Prompt
from hrbench.models.spec import ModelSpec


@dataclass(frozen=True)
class JudgeSpec:
    """An LLM judge. The fields that are compared are those that can change a verdict."""

    model: ModelSpec
    prompt: Prompt
    characters: Mapping[str, int]
    """How many characters the judge sees of `problem`, `reference` and `response`."""
    max_tokens: int
    datasets: tuple[str, ...] = field(compare=False)
    enabled: bool = field(compare=False)
    published_with: str | None = field(default=None, compare=False)
