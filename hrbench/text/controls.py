"""Keeps the control characters of files, models and servers from reaching the terminal."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from hrbench.errors import HRBenchError

CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""Control characters except tab and newline, with bidirectional overrides and lone surrogates."""


def printable(text: str) -> str:
    """The text with a replacement character for each control. JSON has none, since it escapes them."""
    return CONTROLS.sub("\ufffd", text)


class PrintableStream:
    """A stream that writes only printable text. Only the terminal's writer goes past it, to add colours."""

    def __init__(self, unfiltered: TextIO) -> None:
        self.unfiltered = unfiltered

    def write(self, text: str) -> int:
        return self.unfiltered.write(printable(text))

    def writelines(self, lines: list[str]) -> None:
        self.write("".join(lines))

    def isatty(self) -> bool:
        """False, so that no library writes colours that would show as replacement characters."""
        return False

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unfiltered, name)


def _make_printable(record: logging.LogRecord) -> bool:
    record.msg, record.args = printable(record.getMessage()), None
    return True


@contextmanager
def printable_output() -> Iterator[None]:
    """Filters stdout, stderr, log records and the message of an error that escapes, while it lasts."""
    with ExitStack() as stack:
        if not isinstance(sys.stdout, PrintableStream):
            stack.enter_context(redirect_stdout(PrintableStream(sys.stdout)))
            stack.enter_context(redirect_stderr(PrintableStream(sys.stderr)))
            # A handler that was made earlier holds the stream as it was then.
            for handler in (*logging.root.handlers, *logging.getLogger("hrbench").handlers):
                handler.addFilter(_make_printable)
                stack.callback(handler.removeFilter, _make_printable)
        try:
            yield
        except HRBenchError as error:
            error.args = (printable(str(error)),)
            raise
