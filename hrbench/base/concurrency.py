"""Runs coroutines with bounded concurrency, and lets one thread interrupt another's event loop."""

import asyncio
import os
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

_tasks: set[asyncio.Task[Any] | None] = set()


def all_cores() -> int:
    """The cores that this process may use, which for a cluster's job are only some of its node's."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def run_to_end(work: Coroutine[Any, Any, None]) -> None:
    """Runs a coroutine as `asyncio.run` does, but lets `interrupt` cancel it from another thread."""

    async def tracked() -> None:
        _tasks.add(task := asyncio.current_task())
        try:
            await work
        finally:
            _tasks.discard(task)

    asyncio.run(tracked())


def interrupt(thread: threading.Thread) -> None:
    """Cancels every coroutine that `run_to_end` started, until the thread has ended.

    Only the main thread hears Ctrl-C. The others would go on spending tokens behind a notebook's back.
    """
    while thread.is_alive():
        for task in filter(None, _tasks.copy()):
            _tasks.discard(task)
            with suppress(RuntimeError):  # Its loop has closed just now.
                task.get_loop().call_soon_threadsafe(task.cancel)
        thread.join(0.05)


async def for_each(items: Iterable[T], work: Callable[[T], Awaitable[None]], bound: int) -> None:
    """Runs `work` on `bound` items at a time. The first error cancels the rest and is raised unwrapped."""
    queue = iter(items)

    async def worker() -> None:
        for item in queue:
            await work(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(bound):
                group.create_task(worker())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
