"""An engine that starts at its first request, so that a job whose work is all stored starts none."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from hrbench.engines.request import Engine, Generation, Request


class LazyEngine:
    def __init__(self, start: Callable[[], Coroutine[Any, Any, Engine]]) -> None:
        self._start = start
        self._starting: asyncio.Task[Engine] | None = None

    async def generate(self, request: Request) -> Generation:
        self._starting = self._starting or asyncio.create_task(self._start())
        return await (await self._starting).generate(request)
