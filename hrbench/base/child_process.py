"""Runs a command, and ends it with all its children when this process's stdin closes.

The job that holds the other end of stdin may die in any way, `kill -9` included, and the kernel still
closes the pipe. So no server outlives its job and keeps a GPU.
"""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from typing import IO

GRACE_SECONDS = 20


def start_child(
    command: Sequence[str], environment: Mapping[str, str], output: IO[bytes] | int | None = None
) -> subprocess.Popen[bytes]:
    """Starts the command. Leaving the process's `with` block ends the command and waits for it."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *command],
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=subprocess.STDOUT if output else None,
        start_new_session=True,
        env={**os.environ, **environment},
    )


def output_of(*command: str) -> str:
    """What a command prints, which is nothing if it is not installed or fails."""
    if not shutil.which(command[0]):
        return ""
    result = subprocess.run(command, capture_output=True, text=True)
    return result.stdout if result.returncode == 0 else ""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def main(command: list[str]) -> int:
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)

    def send(number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, number)

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        send(signal.SIGTERM)
        threading.Event().wait(GRACE_SECONDS)
        send(signal.SIGKILL)

    signal.signal(signal.SIGTERM, lambda number, _: send(number))
    threading.Thread(target=watch, daemon=True).start()
    status = child.wait()
    send(signal.SIGKILL)
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
