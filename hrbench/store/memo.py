"""Computes each record once, whoever asks: another task, another process, or a later run."""

import asyncio
import errno
import fcntl
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

from hrbench.errors import InputError
from hrbench.store.records import Records

log = logging.getLogger(__name__)

Record = dict[str, Any]
POLL_SECONDS = 0.25


class Memo:
    """Open one for a folder in a process: closing a second would drop the first one's claims."""

    def __init__(self, folder: Path) -> None:
        self.records = Records(folder)
        self._pending: dict[str, asyncio.Task[Record]] = {}
        self._claims: IO[bytes] | None = None
        self._has_locks = True
        self._settler = ThreadPoolExecutor(1)
        self._unsynced: InputError | None = None

    async def get(self, key: str, compute: Callable[[], Awaitable[Record]]) -> Record:
        """If `compute` fails, all who wait for it get its error and nothing is stored."""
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
        """The claim is a lock on one byte of an empty file. The kernel frees it if its holder dies."""
        claim = int(key[:15], 16)
        try:
            if self._unsynced:
                raise self._unsynced
            while not self._lock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB):
                await asyncio.sleep(POLL_SECONDS)
            try:
                self.records.refresh()
                if (record := self.records.get(key)) is None:
                    record = await compute()
                    self.records.put(key, record)
            except BaseException:
                self._lock(claim, fcntl.LOCK_UN)
                raise
            self._settler.submit(self._settle, claim)
            return record
        finally:
            del self._pending[key]

    def _settle(self, claim: int) -> None:
        """Other machines see a record only once it is on disk, so its claim waits, and not its asker."""
        try:
            self.records.sync()
        except InputError as error:
            self._unsynced = error
        self._lock(claim, fcntl.LOCK_UN)

    def _lock(self, position: int, operation: int) -> bool:
        if not self._claims:
            self.records.folder.mkdir(parents=True, exist_ok=True)
            self._claims = (self.records.folder / "claims").open("ab")
        try:
            if self._has_locks:
                fcntl.lockf(self._claims, operation, 1, position)
        except OSError as error:
            if error.errno in (errno.EACCES, errno.EAGAIN):
                return False
            # Lustre is often mounted without locks. The records are safe without them.
            log.warning(
                "%s: no file locks (%s): two jobs may make the same request.",
                self.records.folder,
                error.strerror,
            )
            self._has_locks = False
        return True
