"""Puts the events of a streamed chat completion together into one generation."""

import json
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from typing import Any

from hrbench.engines.request import Finish, Generation
from hrbench.engines.retrying import PassingError
from hrbench.errors import Refusal

FINISHES = {"stop": Finish.END, "eos": Finish.END, "length": Finish.LENGTH}


class ErrorEvent(Exception):
    """An error that came with HTTP status 200. Its one argument is the event."""


@dataclass
class ChatStream:
    content: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    finish_reason: str | None = None
    usage: dict[str, Any] = field(default_factory=dict)
    model: str | None = None

    @property
    def billed(self) -> int:
        """As the host counts. Of a reply that broke off, one token for each piece that came."""
        counted = sum(self.usage.get(name) or 0 for name in ("prompt_tokens", "completion_tokens"))
        return counted or len(self.content) + len(self.reasoning)

    async def read(self, chunks: AsyncIterator[bytes]) -> None:
        """The client's own reader builds an object for each token, and skips a body that is not a stream."""
        pending, plain = b"", b""
        async for chunk in chunks:
            # Split as bytes: a reply may hold characters that text counts as line ends.
            *lines, pending = (pending + chunk).split(b"\n")
            plain += b"".join(self._take_events(lines))
        plain += b"".join(self._take_events([pending]))
        if plain.strip():
            self._take(json.loads(plain))

    def generation(self) -> Generation:
        if self.finish_reason == "content_filter":
            raise Refusal("the host's content filter stopped the reply.")
        if self.finish_reason not in FINISHES:
            raise PassingError(f"the reply broke off (finish reason {self.finish_reason})")
        finish = FINISHES[self.finish_reason]
        if finish is Finish.END and not (self.content or self.reasoning):
            raise PassingError("the reply was empty")
        if not self.usage.get("completion_tokens"):
            raise PassingError("the reply came without usage.completion_tokens, so its cost is unknown")
        details = self.usage.get("completion_tokens_details") or {}
        return Generation(
            _joined(self.content),
            int(self.usage["completion_tokens"]),
            finish,
            reasoning=_joined(self.reasoning) or None,
            # Some servers report 0 for a count that they do not keep.
            reasoning_tokens=details.get("reasoning_tokens") or self.usage.get("reasoning_tokens") or None,
            served_by=self.model,
        )

    def _take_events(self, lines: list[bytes]) -> Iterator[bytes]:
        """Gives back the lines that belong to no event."""
        for line in lines:
            if line.startswith(b"data:"):
                if (data := line.removeprefix(b"data:").strip()) not in (b"", b"[DONE]"):
                    self._take(json.loads(data))
            elif not line.startswith((b":", b"event:", b"id:", b"retry:")):
                yield line

    def _take(self, event: Any) -> None:
        if not isinstance(event, dict) or event.get("error") or not {"choices", "usage"} & set(event):
            raise ErrorEvent(event)
        self.usage = event.get("usage") or self.usage
        self.model = event.get("model") or self.model
        for choice in event.get("choices") or ():
            if choice.get("error"):
                raise ErrorEvent(choice)
            part = choice.get("delta") or choice.get("message") or {}
            if text := part.get("content"):
                self.content.append(text)
            # A server that sends both fields sends the same text in each.
            if text := part.get("reasoning_content") or part.get("reasoning"):
                self.reasoning.append(text)
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
            self.usage = choice.get("usage") or self.usage


def _joined(pieces: list[str]) -> str:
    """JSON may spell a character as two escapes, which a host can send apart or cut off between."""
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
