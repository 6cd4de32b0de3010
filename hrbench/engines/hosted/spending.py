"""The tokens that a store has paid one hosted model for, over all jobs and invocations, and their ceiling."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from hrbench.base.files import read_json, write_text
from hrbench.engines.request import Chat
from hrbench.errors import HaltingError


def spent(folder: Path) -> int:
    """The total tokens paid for, summed over the file that each job keeps in the folder."""
    remedy = "Write in it the number of tokens that its job paid for, or delete it to forget them."
    return sum(read_json(path, remedy, int) for path in folder.glob("[!.]*.tokens"))


def most_tokens(chat: Chat, cap: int, longest_thinking: int) -> int:
    """The most tokens that a request can cost. At some hosts `max_tokens` bounds only the answer."""
    capped = chat.cap_field == "max_completion_tokens" and chat.cap_field not in chat.omit
    thinking = 0 if capped or chat.thinks is False else max(_budgets(chat.fields), default=longest_thinking)
    # A prompt has hardly more tokens than characters.
    return sum(len(message["content"]) for message in chat.messages) + thinking + cap


def _budgets(fields: Mapping[str, Any]) -> Iterator[int]:
    """The positive thinking budgets in a request's fields, such as `thinking.budget_tokens`."""
    for name, value in fields.items():
        if isinstance(value, Mapping):
            yield from _budgets(value)
        elif "budget" in name and type(value) is int and value > 0:
            yield value


class Spending:
    def __init__(self, folder: Path, ceiling: int | None) -> None:
        self._file = folder / f"{uuid.uuid4().hex}.tokens"
        self._ceiling = ceiling
        self._own = 0
        self._reserved = 0
        self._settled = asyncio.Event()

    @asynccontextmanager
    async def reserving(self, most: int, billed: Callable[[], int]) -> AsyncIterator[None]:
        """Reserves a request's largest cost, so that near the ceiling requests go one at a time."""
        while self._ceiling is not None:
            if (total := spent(self._file.parent)) >= self._ceiling:
                raise HaltingError(
                    f"has used {total:,} tokens, and token_ceiling is {self._ceiling:,}. Raise it to go on; "
                    "all that was paid for is in the store."
                )
            if total + self._reserved < self._ceiling:
                break
            self._settled.clear()
            await self._settled.wait()
        self._reserved += most
        try:
            yield
        finally:
            self._reserved -= most
            self._settled.set()
            if tokens := billed():
                self._own += tokens
                write_text(self._file, str(self._own))
