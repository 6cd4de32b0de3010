"""Shows a workflow's progress: one live display on a terminal or in a notebook, and plain lines elsewhere."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table

from hrbench.text.blocks import Note
from hrbench.text.controls import printable_output
from hrbench.text.terminal import open_console, styled, write
from hrbench.workflow.events import package_log, running

BAR_WIDTH = 12

_log_settings: list[tuple[int, bool]] = []
_shown = ExitStack()
"""The live display, while there is one."""


class Display(logging.Handler):
    """A log handler that shows the jobs' progress. It leaves errors to the command's final message."""

    def __init__(self, jobs: int) -> None:
        super().__init__()
        self.console = open_console(stderr=True)
        self.is_live = self.console.is_jupyter or self.console.is_interactive
        self._jobs = jobs
        self._ended = 0
        self._latest: dict[str, tuple[str, float | None]] = {}
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        job, text = getattr(record, "job", running.get()), record.getMessage()
        if hasattr(record, "ended"):
            self._ended += 1
            last, share = self._latest.pop(job, ("", None))
            # The display is erased at the end, and what was generated and reused is worth keeping.
            if share is not None and job.startswith("rollout"):
                write(last, console=self.console)
        elif record.levelno >= logging.ERROR:
            self._say_once(f"{job}: a part has failed. The rest goes on, and the cause is given at the end.")
        elif hasattr(record, "detail"):
            pass
        elif record.levelno >= logging.WARNING:
            self._say_once(text)
        elif self.is_live and job:
            self._latest[job] = text, getattr(record, "share", None)
        elif record.levelno >= logging.INFO:
            write(text, console=self.console)

    def __rich__(self) -> RenderableType:
        table = Table.grid(Column(no_wrap=True), Column(width=BAR_WIDTH), Column(), padding=(0, 1))
        for job, (text, share) in list(self._latest.items()):
            table.add_row(
                styled(job.split()[0]), ProgressBar(1, share or 0, pulse=share is None), styled(text)
            )
        return Group(styled(Note(f"Jobs done: {self._ended:,} of {self._jobs:,}", "outcome")), table)

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            write(Note(text, "warning"), console=self.console)


@contextmanager
def showing_progress(jobs: int) -> Iterator[None]:
    """Sends the package's log only to the progress display and the jobs' files, during the block."""
    display = Display(jobs)
    # Runs in several threads overlap, so the last to end restores what the first found.
    _log_settings.append((package_log.level, package_log.propagate))
    live = Live(display, console=display.console, transient=True)
    package_log.addHandler(display)
    package_log.setLevel(logging.DEBUG)
    package_log.propagate = False
    try:
        if display.is_live:
            _give_way_to_debuggers()
            _shown.enter_context(live)
            # The display takes over stdout and stderr, to print above itself.
            _shown.enter_context(printable_output())
        yield
    finally:
        _shown.close()
        package_log.removeHandler(display)
        level, package_log.propagate = _log_settings.pop()
        package_log.setLevel(level)


@cache
def _give_way_to_debuggers() -> None:
    sys.addaudithook(lambda event, _: _shown.close() if event == "builtins.breakpoint" else None)
