"""An append-only set of JSON records in a folder, for many readers and writers at once.

Each writer has two files of its own, so no two processes ever write to one, which is what a network
file system needs. `<name>.jsonl.zst` is JSON Lines, one checksummed zstd frame a record. `<name>.index`
has a fixed-size entry for each, written after its record, so that opening reads no text.
"""

import logging
import os
import sqlite3
import struct
import time
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import orjson
import zstandard

from hrbench.base.files import naming

log = logging.getLogger(__name__)

ENTRY = struct.Struct("<16sQI")
"""An index entry: a record's key, offset and length."""
SEAL = ENTRY.pack(b"", 0, 0)
"""The last entry of a writer that has finished, after which readers stop watching its files."""
ENTRIES_PER_READ = 4096
GATHER_SECONDS = 0.05


class Records:
    """A folder's records by key, which is 32 hex digits. Of duplicates, the first intact one counts."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # A private temporary database spills to disk, so memory does not grow with the store.
        self._index = sqlite3.connect("")
        self._index.execute(
            "CREATE TABLE entries (key, segment, offset, length, PRIMARY KEY (key, segment, offset)) "
            "WITHOUT ROWID"
        )
        self._read_up_to: dict[str, int] = {}
        self._unwatched: set[str] = set()
        self._writer: _Writer | None = None
        self._compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self._decompressor = zstandard.ZstdDecompressor()
        self.refresh()

    def get(self, key: str) -> dict[str, Any] | None:
        query = "SELECT segment, offset, length FROM entries WHERE key = ? ORDER BY segment, offset"
        for segment, offset, length in self._index.execute(query, [bytes.fromhex(key)]).fetchall():
            path = self.folder / f"{segment}.jsonl.zst"
            try:
                with path.open("rb") as file:
                    frame = os.pread(file.fileno(), length, offset)
                reader = self._decompressor.decompressobj()
                record: dict[str, Any] = orjson.loads(reader.decompress(frame))
                # The checksum is at the frame's end, so a frame that stops short was not checked.
                if reader.eof and record.pop("key") == key:
                    return record
            except (zstandard.ZstdError, ValueError, OverflowError, FileNotFoundError):
                pass
            log.warning("%s: the record at byte %d is damaged, and counts as absent.", path, offset)
            self._index.execute(
                "DELETE FROM entries WHERE key = ? AND segment = ?", [bytes.fromhex(key), segment]
            )
        return None

    def put(self, key: str, record: dict[str, Any]) -> None:
        """Appends a record, which survives this process at once, and a power cut after `sync`."""
        line = orjson.dumps({"key": key, **record}, option=orjson.OPT_APPEND_NEWLINE)
        frame = self._compressor.compress(line)
        with naming(self.folder):
            if not self._writer:
                self._writer = _Writer(self.folder)
                self._unwatched.add(self._writer.name)
            offset = self._writer.append(bytes.fromhex(key), frame)
            self._add([(bytes.fromhex(key), self._writer.name, offset, len(frame))])

    def sync(self) -> None:
        """Flushes the written records to disk. Another thread may call this."""
        if self._writer:
            with naming(self.folder):
                self._writer.sync()

    def refresh(self) -> None:
        """Take in what other writers have added."""
        with suppress(FileNotFoundError):
            # Before every request, so not through pathlib, which is ten times slower.
            for name in os.listdir(self.folder):  # noqa: PTH208
                if name.endswith(".index") and name.removesuffix(".index") not in self._unwatched:
                    self._follow(self.folder / name)

    def close(self) -> None:
        if self._writer:
            self._writer.close()
        self._index.close()

    def _follow(self, path: Path) -> None:
        segment = path.stem
        with path.open("rb") as file:
            file.seek(self._read_up_to.setdefault(segment, 0))
            while chunk := file.read(ENTRIES_PER_READ * ENTRY.size):
                # An entry that is half written is left for the next look.
                whole = chunk[: len(chunk) - len(chunk) % ENTRY.size]
                entries = ENTRY.iter_unpack(whole)
                self._add(
                    [(key, segment, offset, length) for key, offset, length in entries if offset < 2**63]
                )
                self._read_up_to[segment] += len(whole)
                if whole.endswith(SEAL):
                    self._unwatched.add(segment)
                if len(whole) < len(chunk):
                    break

    def _add(self, entries: list[tuple[bytes, str, int, int]]) -> None:
        self._index.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?)", entries)


class _Writer:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.name = f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}-{uuid.uuid4().hex[:12]}"
        self._files = ExitStack()
        self._data = self._files.enter_context((folder / f"{self.name}.jsonl.zst").open("xb"))
        self._index = self._files.enter_context((folder / f"{self.name}.index").open("xb"))
        self._written = self._synced = 0

    def append(self, key: bytes, frame: bytes) -> int:
        offset = self._data.tell()
        self._data.write(frame)
        self._data.flush()
        self._index.write(ENTRY.pack(key, offset, len(frame)))
        self._index.flush()
        self._written += 1
        return offset

    def sync(self) -> None:
        """Syncs to disk after a short wait, so that one fsync serves many records."""
        if self._synced < self._written:
            time.sleep(GATHER_SECONDS)
            written = self._written
            os.fsync(self._data.fileno())
            os.fsync(self._index.fileno())
            self._synced = written

    def close(self) -> None:
        # Each record was flushed when it was written, so a full disk can only cost the seal here.
        with suppress(OSError), self._files:
            self._index.write(SEAL)
