"""What jobs log, marked with the job, and carried from the jobs' own processes to the command that waits."""

import json
import logging
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

VARIABLE = "HRBENCH_EVENTS"
FIELDS = ("levelno", "job", "share", "detail", "ended")
"""`share` is how much of the job is done, and `detail` marks what belongs in the job's log alone."""
SECONDS_BETWEEN_READS = 0.2

package_log = logging.getLogger("hrbench")
running: ContextVar[str] = ContextVar("running", default="")
"""The stage and label of the job that this code runs for."""


class Forwarder(logging.FileHandler):
    def format(self, record: logging.LogRecord) -> str:
        fields = {name: getattr(record, name) for name in FIELDS if hasattr(record, name)}
        return json.dumps({"msg": record.getMessage(), "job": running.get(), **fields})


def forward_events() -> None:
    """Forwards a job process's log records to the command that started it, if that is receiving."""
    # The variable is removed, since the job's own children write to the job, which logs their output.
    if (path := os.environ.pop(VARIABLE, None)) and Path(path).exists():
        for handler in logging.root.handlers:
            handler.setLevel(logging.INFO)
        package_log.setLevel(logging.DEBUG)
        package_log.addHandler(Forwarder(path, encoding="utf-8"))


@contextmanager
def receiving_events() -> Iterator[dict[str, str]]:
    """Yields the environment that makes child processes forward their log records to this one."""
    finished = threading.Event()

    def receive() -> None:
        pending, is_last = b"", False
        while not is_last:
            is_last = finished.wait(SECONDS_BETWEEN_READS)
            *lines, pending = (pending + file.read()).split(b"\n")
            for line in lines:
                package_log.handle(logging.makeLogRecord(json.loads(line)))

    with tempfile.NamedTemporaryFile("rb", prefix="hrbench-events-") as file:
        thread = threading.Thread(target=receive, daemon=True)
        thread.start()
        try:
            yield {VARIABLE: file.name}
        finally:
            finished.set()
            thread.join()
