"""The errors that reach a user as a message, and the exit statuses."""

import difflib
import errno
import re
from collections.abc import Iterable, Sequence
from enum import IntEnum

LONGEST_LINE = 1000
LONGEST_MESSAGE = 20_000
WITHHELD = "withheld, since it may quote a confidential dataset"
QUOTATION = re.compile("“([^”]*)”?")


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    """A number differs, a claim is contradicted or a run failed."""
    BAD_INPUT = 2
    MISSING = 3
    """Selected results are missing."""
    CRASHED = 70
    """A bug in hrbench. Python's own status for a crash is 1, which would read as a verdict."""


class HRBenchError(Exception):
    """An error whose message names the cause and the remedy, and is shown without a traceback."""

    status = Exit.FAILED

    def __str__(self) -> str:
        """The message, shortened in the middle, which keeps its file, its field and its remedy."""
        lines = shortened(super().__str__(), LONGEST_MESSAGE).split("\n")
        return "\n".join(shortened(line, LONGEST_LINE) for line in lines)


class InputError(HRBenchError):
    """Bad input, or a missing prerequisite."""

    status = Exit.BAD_INPUT


class MachineError(InputError):
    """A disk is full or an engine is not installed, which is no fault of one run and stops the job."""


class RunError(HRBenchError):
    """Generating, grading or training failed. This is never scored as a wrong answer."""


class Refusal(RunError):
    """One request cannot be answered, however often it is sent: a content filter, or a prompt too long."""


class TooLong(Refusal):
    """A prompt does not fit a server's context. The store does not keep this, since a context can grow."""


class HaltingError(RunError):
    """An error that every later request to this host would meet too, so no more are sent."""


def from_system(error: OSError, path: object = None) -> InputError:
    where = f"{place}: " if (place := error.filename or path) else ""
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    remedy = " All that was stored is safe: make room, and run the same command again." if is_full else ""
    return InputError(f"{where}{error.strerror or error}.{remedy}")


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest // 2]} […] {text[5 - longest // 2 :]}"


def quoted(words: object) -> str:
    """Marks a server's words in a message, since they may repeat a question that has to be withheld."""
    return "“" + " ".join(re.sub("[“”]", '"', str(words)).split()) + "”"


def quotation(message: str) -> str:
    return " ".join(QUOTATION.findall(message))


def withheld(message: str) -> str:
    """The message without what it quotes. Its own words and its remedy stay."""
    return QUOTATION.sub(f"({WITHHELD})", message)


def some(names: Sequence[str], most: int = 5) -> str:
    """Lists the first few names, and says how many more there are."""
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def nearest(name: str, choices: Iterable[str]) -> str:
    """The sentences that follow 'unknown name': the closest valid one, and all of them."""
    known = sorted(set(choices))
    folded = {choice.casefold(): choice for choice in known}
    close = difflib.get_close_matches(name.casefold(), folded, n=1)
    guess = f"Did you mean '{folded[close[0]]}'? " if close else ""
    return f"{guess}Choices: {', '.join(known) or 'none'}."
