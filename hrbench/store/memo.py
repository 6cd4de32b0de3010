"""Computes each record once, whoever asks: another task, another process, or a later run."""

import asyncio
import errno
import fcntl
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import IO, Any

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

    async def get(self, key: str, compute: Callable[[], Awaitable[Record]]) -> Record:
        """If `compute` fails, all who wait for it get its error and nothing is stored."""
        if key not in self._pending:
            if (record := self.records.get(key)) is not None:
                return record
            self._pending[key] = asyncio.create_task(self._fill(key, compute))
        return await asyncio.shield(self._pending[key])

    async def aclose(self) -> None:
        for task in self._pending.values():
            task.cancel()
        await asyncio.gather(*self._pending.values(), return_exceptions=True)
        self.records.close()
        if self._claims:
            self._claims.close()

    async def _fill(self, key: str, compute: Callable[[], Awaitable[Record]]) -> Record:
        try:
            async with self._claim(key):
                self.records.refresh()
                if (record := self.records.get(key)) is None:
                    record = await compute()
                    await self.records.put(key, record)
                return record
        finally:
            del self._pending[key]

    @asynccontextmanager
    async def _claim(self, key: str) -> AsyncIterator[None]:
        """Lock one byte of an empty file. The kernel frees it if its holder dies, so no claim goes stale."""
        position = int(key[:15], 16)
        while not self._lock(position, fcntl.LOCK_EX | fcntl.LOCK_NB):
            await asyncio.sleep(POLL_SECONDS)
        try:
            yield
        finally:
            self._lock(position, fcntl.LOCK_UN)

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
