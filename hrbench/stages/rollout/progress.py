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
    """`tally` counts the requests, for work that makes any."""

    def __init__(self, label: str, total: int, tally: Tally | None = None) -> None:
        self._label = label
        self._total = total
        self._tally = tally
        self._done = 0
        self._replayed = 0
        self._start = time.monotonic()
        self._finished = threading.Event()

    def __enter__(self) -> Self:
        # A thread, since loading weights or replaying the store keeps the event loop busy.
        threading.Thread(target=self._tick, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._finished.set()
        log.info("%s", self.line())

    def advance(self) -> None:
        self._done += 1
        # What a resumed job first takes from the store says nothing about the pace of the rest.
        if self._tally and not self._tally.generated:
            self._replayed, self._start = self._done, time.monotonic()

    def line(self) -> str:
        elapsed = time.monotonic() - self._start
        line = f"{self._label}: {self._done:,} of {self._total:,} done"
        if tally := self._tally:
            line += (
                f"; requests: {tally.generated:,} generated, {tally.reused:,} reused, {tally.failed:,} failed"
            )
            line += f"; {tally.tokens / elapsed:,.0f} tokens/s" if tally.tokens else ""
        if self._replayed < self._done < self._total:
            left = elapsed * (self._total - self._done) / (self._done - self._replayed)
            line += f"; about {timedelta(seconds=round(left))} left"
        return line

    def _tick(self) -> None:
        while not self._finished.wait(SECONDS_BETWEEN_LINES):
            log.info("%s", self.line())
