"""Tries a request again after a passing fault."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from hrbench.errors import HaltingError, RunError

log = logging.getLogger(__name__)
T = TypeVar("T")

FIRST_WAIT = 0.5
LONGEST_WAIT = 60
LONGEST_PAUSE = 900
"""A server that asks for more seconds has a quota for the hour or the day, and a job does not wait for it."""


class PassingError(RunError):
    """A fault that another attempt may not meet. `wait` is the pause that the server asked for."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


async def retrying(attempt: Callable[[], Awaitable[T]], attempts: int) -> T:
    number = 1
    while True:
        try:
            return await attempt()
        except PassingError as error:
            if (error.wait or 0) > LONGEST_PAUSE:
                raise HaltingError(
                    f"{error} It asks for a pause of {error.wait:.0f} s (Retry-After), and hrbench waits "
                    f"{LONGEST_PAUSE} s at most. Run the same command again after that time."
                ) from error
            if number >= attempts:
                raise RunError(f"{error} (attempt {number} of {attempts})") from error
            log.debug("trying again after: %s", error)
            backoff = min(FIRST_WAIT * 2 ** (number - 1), LONGEST_WAIT) * random.uniform(0.5, 1)
            await asyncio.sleep(max(backoff, error.wait or 0))
            number += 1
