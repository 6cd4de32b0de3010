"""Computes each record once, whoever asks: another task, thread or process, or a later run."""

import asyncio
import errno
import fcntl
import logging
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, ClassVar, Self

from hrbench.errors import InputError
from hrbench.store.records import Records

log = logging.getLogger(__name__)

Record = dict[str, Any]
POLL_SECONDS = 0.25


class Claims:
    """The keys of a folder that this process is computing, for all its threads.

    A claim is a lock on one byte of an empty file, which the kernel frees if its holder dies. Such a lock is
    the whole process's, and closing any copy of the file frees it, so the threads share one.
    """

    _open: ClassVar[dict[Path, Self]] = {}
    _guard = threading.Lock()

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._file = folder, (folder / "claims").open("ab")
        self._held: set[str] = set()
        self._users, self._has_locks = 0, True

    @classmethod
    def open(cls, folder: Path) -> Self:
        with cls._guard:
            folder = folder.resolve()
            claims = cls._open[folder] = cls._open.get(folder) or cls(folder)
            claims._users += 1
            return claims

    def close(self) -> None:
        with self._guard:
            self._users -= 1
            if not self._users:
                self._open.pop(self._folder)._file.close()

    def take(self, key: str) -> bool:
        with self._guard:
            if is_free := key not in self._held and self._lock(key, fcntl.LOCK_EX | fcntl.LOCK_NB):
                self._held.add(key)
            return is_free

    def release(self, key: str) -> None:
        with self._guard:
            self._lock(key, fcntl.LOCK_UN)
            self._held.remove(key)

    def _lock(self, key: str, operation: int) -> bool:
        try:
            if self._has_locks:
                fcntl.lockf(self._file, operation, 1, int(key[:15], 16))
        except OSError as error:
            if error.errno in (errno.EACCES, errno.EAGAIN):
                return False
            # Lustre is often mounted without locks. The records are safe without them.
            log.warning(
                "%s: no file locks (%s): two jobs may make the same request.", self._folder, error.strerror
            )
            self._has_locks = False
        return True


class Memo:
    def __init__(self, folder: Path) -> None:
        self.records = Records(folder)
        self._pending: dict[str, asyncio.Task[Record]] = {}
        self._claims: Claims | None = None
        self._settler = ThreadPoolExecutor(1)
        self._unsynced: InputError | None = None

    async def get(self, key: str, compute: Callable[[], Awaitable[Record]]) -> Record:
        """The stored record, or else the one that `compute` makes. If that fails, nothing is stored."""
        if key not in self._pending:
            if (record := self.records.get(key)) is not None:
                return record
            self._pending[key] = asyncio.create_task(self._fill(key, compute))
            # If all who waited have been cancelled, asyncio would print the error as one that nobody saw.
            self._pending[key].add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(self._pending[key])

    async def aclose(self) -> None:
        for task in self._pending.values():
            task.cancel()
        await asyncio.gather(*self._pending.values(), return_exceptions=True)
        self._settler.shutdown()
        self.records.close()
        if self._claims:
            self._claims.close()
        if self._unsynced:
            raise self._unsynced

    async def _fill(self, key: str, compute: Callable[[], Awaitable[Record]]) -> Record:
        try:
            claims = self._claims = self._claims or Claims.open(self.records.folder)
            if self._unsynced:
                raise self._unsynced
            while not claims.take(key):
                await asyncio.sleep(POLL_SECONDS)
            try:
                self.records.refresh()
                if (record := self.records.get(key)) is None:
                    record = await compute()
                    self.records.put(key, record)
            except BaseException:
                claims.release(key)
                raise
            self._settler.submit(self._settle, claims, key)
            return record
        finally:
            del self._pending[key]

    def _settle(self, claims: Claims, key: str) -> None:
        """Releases a claim once its record is on disk, where other machines can see it."""
        try:
            self.records.sync()
        except InputError as error:
            self._unsynced = error
        claims.release(key)
