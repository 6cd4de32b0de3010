"""Starts a command in a sandbox that holds only Python, read-only, and an empty scratch folder."""

import asyncio
import json
import os
import shutil
import site
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from hrbench.base.paths import PACKAGE
from hrbench.graders.code.supervisor import NOBODY
from hrbench.graders.processes import stop

PYTHON = Path(sys.executable).resolve()
PYTHON_LIBRARIES = sorted({str(Path(sys.base_prefix, name).resolve()) for name in ("lib", sys.platlibdir)})
PACKAGES = [str(Path(folder).resolve()) for folder in site.getsitepackages() if Path(folder).is_dir()]
SYSTEM_LIBRARIES = ["/usr/lib", "/usr/lib64", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives"]

ENVIRONMENT = {
    "LC_ALL": "C.UTF-8",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONHOME": str(Path(sys.base_prefix).resolve()),
    "LD_LIBRARY_PATH": os.pathsep.join(PYTHON_LIBRARIES),
    # Threads and malloc's arenas reserve address space by the core, which the memory limit counts.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
}


async def start_open(command: Sequence[str], folder: str, pass_fds: Sequence[int] = ()) -> Process:
    """Start a command with none of our environment, and no other protection."""
    return await asyncio.create_subprocess_exec(
        *command,
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        cwd=folder,
        env=ENVIRONMENT,
        pass_fds=pass_fds,
        start_new_session=True,
    )


async def start_contained(command: Sequence[str]) -> Process:
    bwrap = [shutil.which("bwrap") or "bwrap", *_world()]
    if os.getuid() != 0:
        return await start_open([*bwrap, *command], "/")
    return await _start_as_root(bwrap, command)


@cache
def _world() -> list[str]:
    words = ["--unshare-all", "--unshare-user", "--die-with-parent", "--as-pid-1", "--cap-drop", "ALL"]
    # Python's own folders and not its prefix, which may be the home folder or ~/.local.
    for path in [*SYSTEM_LIBRARIES, str(PYTHON), *PYTHON_LIBRARIES, *PACKAGES]:
        # bubblewrap would make the parents for their owner alone, and root's programs run as another user.
        for parent in reversed(Path(path).parents[:-1]):
            words += ["--dir", str(parent)]
        words += ["--ro-bind-try", path, path]
    # An installed package holds the miniature datasets, with their expected outputs.
    if any(PACKAGE.is_relative_to(folder) for folder in [*PYTHON_LIBRARIES, *PACKAGES]):
        words += ["--tmpfs", str(PACKAGE), "--remount-ro", str(PACKAGE)]
    words += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/dev/shm", "--remount-ro", "/dev"]
    return [*words, "--tmpfs", "/scratch", "--chdir", "/scratch", "--remount-ro", "/"]


async def _start_as_root(bwrap: Sequence[str], command: Sequence[str]) -> Process:
    """Map a second user into the sandbox, for the program to run as. bubblewrap alone maps only one."""
    (info, info_end), (gate_end, gate) = os.pipe(), os.pipe()
    options = ["--info-fd", str(info_end), "--userns-block-fd", str(gate_end)]
    for capability in ("CAP_SETUID", "CAP_SETGID", "CAP_KILL"):
        options += ["--cap-add", capability]
    with os.fdopen(info, "rb") as report, os.fdopen(gate, "wb", buffering=0) as go:
        try:
            process = await start_open([*bwrap, *options, *command], "/", (info_end, gate_end))
        finally:
            os.close(info_end)
            os.close(gate_end)
        try:
            # Nothing is reported if bubblewrap fails early; its caller then reads its message.
            if started := await asyncio.to_thread(report.read):
                for name in ("uid_map", "gid_map"):
                    mapping = Path("/proc", str(json.loads(started)["child-pid"]), name)
                    mapping.write_text(f"0 0 1\n{NOBODY} {NOBODY} 1\n")
                go.write(b"1")
        except BaseException:
            await stop(process)
            raise
    return process
