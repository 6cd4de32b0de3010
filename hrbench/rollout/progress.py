"""Progress as plain lines, which read the same on a terminal and in a cluster's log."""

import logging
import threading
import time
from datetime import timedelta
from typing import Self

from hrbench.store.generations import Tally

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 30


class Progress:
    def __init__(self, label: str, total: int, tally: Tally) -> None:
        self.done = 0
        self._label = label
        self._total = total
        self._tally = tally
        self._start = time.monotonic()
        self._finished = threading.Event()

    def __enter__(self) -> Self:
        # A thread, since loading weights or replaying the store keeps the event loop busy.
        threading.Thread(target=self._tick, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._finished.set()
        log.info("%s", self._line())

    def _tick(self) -> None:
        while not self._finished.wait(SECONDS_BETWEEN_LINES):
            log.info("%s", self._line())

    def _line(self) -> str:
        tally, elapsed = self._tally, time.monotonic() - self._start
        line = (
            f"{self._label}: {self.done:,} of {self._total:,} done; requests: {tally.generated:,} generated, "
            f"{tally.reused:,} reused, {tally.failed:,} failed; {tally.tokens / elapsed:,.0f} tokens/s"
        )
        if 0 < self.done < self._total:
            line += f"; about {timedelta(seconds=round(elapsed * (self._total / self.done - 1)))} left"
        return line
