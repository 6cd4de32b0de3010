"""Ends a workflow's jobs on this machine when the workflow ends, however it does.

Snakemake waits for its jobs after SIGTERM, and leaves them running when it is killed, so a rollout would keep
its GPUs for days. The workflow holds a lock, which the kernel frees if it dies, and each job waits for it.
"""

import atexit
import fcntl
import os
import signal
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from types import FrameType

VARIABLE = "HRBENCH_WORKFLOW_LOCK"


def hold_jobs() -> None:
    """Takes the lock that jobs wait on. Call it in the main thread, after Snakemake sets its handlers."""
    descriptor, name = tempfile.mkstemp(prefix="hrbench-workflow-")
    atexit.register(Path(name).unlink, missing_ok=True)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    os.environ[VARIABLE] = name
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def let_go(number: int, frame: FrameType | None) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        if callable(handler := handlers[signal.Signals(number)]):
            handler(number, frame)

    for number, handler in handlers.items():
        if callable(handler):
            signal.signal(number, let_go)


def end_with_workflow() -> None:
    """Makes this job end when the workflow does. All that it has finished is already in the store."""

    def wait(path: Path) -> None:
        # A cleaner of temporary files may have removed it under a workflow that has run for weeks.
        with suppress(FileNotFoundError), path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            os.kill(os.getpid(), signal.SIGTERM)

    if name := os.environ.get(VARIABLE):
        threading.Thread(target=wait, args=[Path(name)], daemon=True).start()
