"""What a reply cost, whether its host counts the reasoning in `completion_tokens` or beside them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from hrbench.engines.request import with_reasoning


@dataclass(frozen=True)
class Usage:
    """A reply's token counts. Some servers report 0 for a count that they lack, so 0 may mean unknown."""

    prompt: int = 0
    generated: int = 0
    """The generated tokens, including the reasoning."""
    reasoning: int = 0

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Self:
        prompt, completion, total = (
            int(fields.get(f"{name}_tokens") or 0) for name in ("prompt", "completion", "total")
        )
        details = fields.get("completion_tokens_details") or {}
        beside = max(total - prompt - completion, 0) if prompt or _cached(fields) else 0
        reasoning = int(details.get("reasoning_tokens") or fields.get("reasoning_tokens") or 0)
        # Most hosts count cached tokens within the prompt's. Some count them only in the total.
        cached = _cached(fields)
        if cached <= beside and (cached > prompt or beside - cached in (0, reasoning)):
            prompt, beside = prompt + cached, beside - cached
        reasoning = reasoning or beside
        return cls(prompt, with_reasoning(completion + beside, reasoning), reasoning)


def _cached(fields: Mapping[str, Any]) -> int:
    """The prompt's tokens that were read from a cache or written to it. A host may give each by two names."""
    counts = {
        name: count
        for name, count in {**fields, **(fields.get("prompt_tokens_details") or {})}.items()
        if "cache" in name and "miss" not in name and isinstance(count, int)
    }
    written = {name: counts.pop(name) for name in list(counts) if "creation" in name or "write" in name}
    return max(counts.values(), default=0) + max(written.values(), default=0)
