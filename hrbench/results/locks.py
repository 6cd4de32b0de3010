"""The locks of a results folder. The kernel frees each when its process ends, in whatever way."""

import fcntl
import os
import socket
import sys
from pathlib import Path
from typing import TextIO

from hrbench.errors import InputError


def take_lock(folder: Path, name: str, *, wait: bool = False) -> TextIO:
    """Takes a lock in the folder, which is held until the returned file is closed."""
    (folder / "work").mkdir(parents=True, exist_ok=True)
    lock = (folder / "work" / name).open("a+", encoding="utf-8")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        with lock:
            lock.seek(0)
            raise InputError(
                f"{folder}: another workflow is at work there ({lock.read()}). Wait for it, or stop it."
            ) from None
    except OSError as error:
        # Lustre is often mounted without locks.
        print(f"hrbench: cannot lock {folder} ({error}), so start no second workflow there.", file=sys.stderr)
    lock.truncate(0)
    os.write(lock.fileno(), f"process {os.getpid()} on {socket.gethostname()}".encode())
    return lock
