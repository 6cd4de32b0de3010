"""Runs a generated program on one input after another, contained and within limits."""

import asyncio
import marshal
import re
import shutil
from asyncio.subprocess import Process
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

from hrbench.errors import RunError
from hrbench.graders.code import supervisor
from hrbench.graders.code.bubblewrap import PACKAGES, PYTHON, start_contained, start_open
from hrbench.graders.grade import Reason
from hrbench.graders.processes import stop
from hrbench.graders.spec import Limits

COMMAND = [str(PYTHON), "-S", "-P", "-c", Path(supervisor.__file__).read_text(encoding="utf-8")]
FAILURES = {b"finished": None, b"time-out": Reason.TIME_OUT, b"crashed": Reason.RUNTIME_ERROR}
SENDS_SIGNALS = re.compile(r"\b(?:os\.kill|killpg|raise_signal|SIGKILL|SIGTERM|SIGHUP)\b")
FAULTS = {
    b"killed": "was killed from outside. If that was for lack of memory, use fewer cores or lower "
    "`grading.limits.memory_mb`.",
    b"starved": "got too little of the processor to finish, so it has no grade yet. The machine is "
    "overloaded or was paused: run the command again, with fewer cores if need be.",
    b"cramped": "may have outgrown the stack that this machine allows. Lift the hard limit "
    "(`ulimit -Hs` shows it) and run the command again.",
}
CLOCK_FACTOR = 10
CLOCK_SECONDS = 20
"""A test is abandoned after `CLOCK_FACTOR` times its CPU time limit, plus these seconds."""
SLACK_SECONDS = 60
"""The supervisor enforces the limits, and counts as broken if it is silent this long past them."""

OPT_OUT = (
    "To run generated programs unprotected, set `grading.sandbox: false` (`hrbench grade --no-sandbox`)."
)
PROBE = "import csv, threading\nthreading.Thread(target=print, args=[input()]).start()"


class AsleepError(RunError):
    """A program slept or blocked for longer than it may."""


@dataclass(frozen=True)
class Execution:
    output: str
    failure: Reason | None


class Sandbox:
    """One program, ready to be run."""

    def __init__(self, process: Process, limits: Limits) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._requests, self._replies, self._errors = process.stdin, process.stdout, process.stderr
        self._patience = CLOCK_FACTOR * limits.seconds + CLOCK_SECONDS
        self._limits = limits
        self._failures = FAILURES

    async def load(self, program: str, func_name: str | None) -> None:
        # A status does not say who sent a signal. Only a program that sends some can be to blame.
        if SENDS_SIGNALS.search(program):
            self._failures = FAILURES | {b"killed": Reason.RUNTIME_ERROR}
        settings = {
            "program": program,
            "func_name": func_name,
            "packages": PACKAGES,
            "seconds": self._limits.seconds,
            "patience": self._patience,
            "memory": self._limits.memory_mb << 20,
            "output": self._limits.output_mb << 20,
            "processes": self._limits.processes,
        }
        if (reply := await self._ask(marshal.dumps(settings))) != b"ready\n":
            await self._fail(reply)

    async def run(self, stdin: str) -> Execution:
        reply = await self._ask(marshal.dumps(stdin.encode(errors="replace")))
        match reply.split():
            case [ending, size] if ending in self._failures and size.isdigit():
                output = await self._replies.readexactly(int(size))
                return Execution(output.decode(errors="replace"), self._failures[ending])
            case [b"asleep", _]:
                raise AsleepError("A generated program slept or blocked for too long.")
            case [ending, _] if ending in FAULTS:
                raise RunError(f"A generated program {FAULTS[ending]}")
        await self._fail(reply)

    async def _ask(self, request: bytes) -> bytes:
        self._requests.write(request)
        async with asyncio.timeout(self._patience + SLACK_SECONDS):
            return await self._replies.readline()

    async def _fail(self, reply: bytes) -> NoReturn:
        cause = (reply or await self._errors.read(4096)).decode(errors="replace").strip()
        # Of a traceback, the last line names the cause.
        cause = cause.rpartition("\n")[2] if cause.startswith("Traceback") else cause
        raise RunError(f"The sandbox failed: {cause or 'it was killed, perhaps for lack of memory'}")


@asynccontextmanager
async def sandboxed(
    program: str, func_name: str | None, limits: Limits, *, contained: bool = True
) -> AsyncIterator[Sandbox]:
    try:
        async with AsyncExitStack() as stack:
            if contained:
                process = await start_contained(COMMAND)
            else:
                folder = stack.enter_context(
                    TemporaryDirectory(prefix="hrbench-", ignore_cleanup_errors=True)
                )
                process = await start_open(COMMAND, folder)
            stack.push_async_callback(stop, process)
            sandbox = Sandbox(process, limits)
            await sandbox.load(program, func_name)
            yield sandbox
    except (OSError, EOFError) as error:
        raise RunError(f"The sandbox failed: {str(error) or 'it stopped answering'}") from error


def sandbox_problem() -> str | None:
    """The cause and the remedy if a program cannot run under bubblewrap here, and otherwise None."""
    # In a thread, so that it can be called with or without a running event loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, probe(Limits())).result()


async def probe(limits: Limits) -> str | None:
    if not shutil.which("bwrap"):
        return (
            "Grading code needs bubblewrap (Linux only), and `bwrap` is not on the PATH. Install it with "
            "`apt install bubblewrap`, `dnf install bubblewrap` or "
            f"`conda install -c conda-forge bubblewrap`. {OPT_OUT}"
        )
    try:
        async with sandboxed(PROBE, None, Limits(processes=limits.processes)) as sandbox:
            execution = await sandbox.run("works\n")
    except RunError as error:
        return (
            f"bubblewrap is installed but does not work here. {error}\nIt needs user namespaces, which a "
            f"container or Ubuntu's kernel.apparmor_restrict_unprivileged_userns may forbid. {OPT_OUT}"
        )
    if execution != Execution("works\n", None):
        return (
            "A correct program fails in the sandbox. As root, Python's files must be readable by every user. "
            "Before Linux 5.14, `grading.limits.processes` counts all your processes: raise it. " + OPT_OUT
        )
    return None
