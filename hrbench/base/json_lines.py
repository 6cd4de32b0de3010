"""Reads JSON Lines, whoever wrote them, and names the line that is at fault. No message quotes a line."""

import codecs
import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import zstandard

from hrbench.base.files import naming
from hrbench.errors import InputError

BUFFER_BYTES = 2**20

Text = TypeVar("Text", str, bytes)


def json_lines(
    path: Path, remedy: str, loads: Callable[[bytes], Any] = json.loads, faults: list[str] | None = None
) -> Iterator[tuple[str, Any]]:
    """Yields each line's location and value. A file whose name ends in `.zst` is decompressed.

    A last line that was cut short is added to `faults` if they are given, and is an error otherwise.
    """
    for number, line in enumerate(_lines(path, remedy), start=1):
        # Files that were joined end to end repeat their byte-order mark.
        if not (text := line.removeprefix(codecs.BOM_UTF8).rstrip()):
            continue
        place = f"{path}: line {number}"
        try:
            yield place, parse_json(text, place, remedy, loads)
        except InputError:
            if faults is None or line.endswith((b"\n", b"\r")):
                raise
            faults.append(f"{path.name} ends in the middle of a line")


def parse_json(text: Text, place: str, remedy: str, loads: Callable[[Text], Any]) -> Any:
    try:
        return loads(text)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in error.doc else ""
        at = f"{line}character {error.colno}"
        raise InputError(f"{place}: not valid JSON at {at} ({error.msg}). {remedy}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{place}: not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{place}: nested too deeply. {remedy}") from None
    except ValueError as error:
        raise InputError(f"{place}: {error}.") from None


def _lines(path: Path, remedy: str) -> Iterator[bytes]:
    try:
        with naming(path), path.open("rb") as file:
            if path.suffix == ".zst":
                frames = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
                yield from io.BufferedReader(frames, BUFFER_BYTES)
            else:
                # A carriage return alone ends a line too.
                yield from (line for lines in file for line in lines.splitlines(keepends=True))
    except zstandard.ZstdError as error:
        raise InputError(f"{path}: damaged ({error}). {remedy}") from None
