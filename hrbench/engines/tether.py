"""Runs a command, and ends it with all its children when this process's stdin closes.

The job that holds the other end of stdin may die in any way, `kill -9` included, and the kernel still
closes the pipe. So no server outlives its job and keeps a GPU.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading

GRACE_SECONDS = 20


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
