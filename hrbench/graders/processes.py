"""Ends a grading process."""

import os
import signal
from asyncio.subprocess import Process
from contextlib import suppress


async def stop(process: Process) -> None:
    """Kill a process that leads its own session, with its group, and close its pipes."""
    if process.returncode is None:
        # Not process.kill(), which polls, and so races with asyncio's own wait for the status.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    if process.stdin:
        process.stdin.close()
    await process.communicate()
