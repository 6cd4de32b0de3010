"""Retries a request after a transient fault."""

import asyncio
import logging
import math
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TypeVar

from hrbench.errors import HaltingError, RunError, withheld

log = logging.getLogger(__name__)
T = TypeVar("T")

FIRST_WAIT = 0.5
LONGEST_WAIT = 60
QUIET_PAUSE = 2
LONGEST_PAUSE = 900
"""The longest Retry-After, in seconds, that a job waits for. More means an hourly or daily quota."""


class PassingError(RunError):
    """A transient fault that a retry may avoid. `wait` is the pause that the server asked for."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Retrier:
    """Retries all requests to one server. Rate limits are per account, so a pause holds for them all."""

    def __init__(self, server: str, attempts: int) -> None:
        self._server = server
        self._attempts = attempts
        self._not_before = 0.0

    async def run(self, attempt: Callable[[], Awaitable[T]]) -> T:
        number = 1
        while True:
            while (pause := self._not_before - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            try:
                return await attempt()
            except PassingError as error:
                self._pause(error)
                if number >= self._attempts:
                    raise RunError(f"{error} (attempt {number} of {self._attempts})") from error
                log.debug("trying again after: %s", withheld(str(error)))
                await asyncio.sleep(
                    min(FIRST_WAIT * 2 ** (number - 1), LONGEST_WAIT) * random.uniform(0.5, 1)
                )
                number += 1

    def _pause(self, error: PassingError) -> None:
        now, seconds = time.monotonic(), error.wait or 0
        if seconds > LONGEST_PAUSE:
            raise HaltingError(
                f"{error} It asks for a pause of {seconds:.0f} s (Retry-After), and hrbench waits "
                f"{LONGEST_PAUSE} s at most. Run the same command again after that time."
            ) from error
        # The requests in flight all bring the same news, which is announced once.
        if now + seconds - max(self._not_before, now) > QUIET_PAUSE:
            log.warning("%s asks for a pause of %.0f s (Retry-After). Waiting.", self._server, seconds)
        self._not_before = max(self._not_before, now + seconds)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds to wait by the Retry-After header, which holds a number or a date."""
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return float(value) if math.isfinite(float(value)) else None
    with suppress(ValueError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return None
