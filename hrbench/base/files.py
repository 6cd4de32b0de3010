"""Reading the text that users give us, and writing files whole or not at all."""

import json
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hrbench.errors import InputError, from_system

MADE_AGAIN = "Run the workflow, which makes it again from the store."
ANOTHER_COPY = "Ask for another copy."


def read_text(path: Path) -> str:
    try:
        with naming(path):
            return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None


def read_json(path: Path, remedy: str, kind: Callable[[Any], Any] = dict) -> Any:
    """Reads a JSON file that hrbench wrote. If it is damaged, the error gives `remedy`."""
    with reading(path, remedy):
        return kind(json.loads(read_text(path)))


@contextmanager
def reading(place: object, remedy: str, *more: type[Exception]) -> Iterator[None]:
    """Reports as damage the errors that data of the wrong shape raises in the block, and those of `more`."""
    damage: tuple[type[Exception], ...]
    damage = (ValueError, TypeError, LookupError, AttributeError, RecursionError, *more)
    try:
        yield
    except damage as error:
        raise InputError(f"{place}: damaged ({error}). {remedy}") from None


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Adds `path` to an OS error in the block, since a failed write does not name its file."""
    try:
        yield
    except OSError as error:
        raise from_system(error, path) from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path to write to, which replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        with naming(path):
            yield partial
            _sync(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="replace")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")


def sync_folder(folder: Path) -> None:
    """Flushes a folder's files to disk, so that they survive a power cut once marked as complete."""
    for path in folder.rglob("*"):
        _sync(path)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
