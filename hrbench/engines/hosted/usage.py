"""What a reply cost, whether its host counts the reasoning in `completion_tokens` or beside them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from hrbench.engines.request import with_reasoning


@dataclass(frozen=True)
class Usage:
    """Some servers report 0 for a count that they do not keep, so here 0 is also an unknown."""

    prompt: int = 0
    generated: int = 0
    """The reasoning included."""
    reasoning: int = 0

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Self:
        prompt, completion, total = (
            int(fields.get(f"{name}_tokens") or 0) for name in ("prompt", "completion", "total")
        )
        details = fields.get("completion_tokens_details") or {}
        beside = max(total - prompt - completion, 0) if prompt else 0
        reasoning = int(details.get("reasoning_tokens") or fields.get("reasoning_tokens") or beside)
        return cls(prompt, with_reasoning(completion + beside, reasoning), reasoning)
