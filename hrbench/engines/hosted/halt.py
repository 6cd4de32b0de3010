"""Stops all further requests to a host, from this job and from the others of its invocation."""

from pathlib import Path

from hrbench.base.files import read_text, write_text
from hrbench.errors import HaltingError


class Halt:
    """The cause of a halt. Jobs share it through the file `note`, which the next invocation removes."""

    def __init__(self, note: Path | None = None) -> None:
        self._note = note if note and note.parent.is_dir() else None
        self._cause: str | None = None

    def check(self) -> None:
        if not self._cause and self._note and self._note.exists():
            self._cause = read_text(self._note)
        if self._cause:
            raise HaltingError(self._cause)

    def declare(self, cause: str) -> None:
        if self._cause:
            return
        self._cause = cause
        if self._note:
            write_text(self._note, cause)
