"""The math workers: started when first needed, and replaced when one runs out of time."""

import asyncio
import json
import os
import signal
import sys
from asyncio.subprocess import PIPE, Process

from hrbench.errors import RunError
from hrbench.graders.grade import Reason
from hrbench.graders.math.notation import pairs_to_compare, plainly_equal
from hrbench.graders.processes import stop

CPU_SECONDS = 5


class MathPool:
    def __init__(self, slots: asyncio.Semaphore) -> None:
        self._slots = slots
        self._idle: list[Process] = []

    async def compare(self, gold: str | None, answer: str) -> Reason:
        for pair in pairs_to_compare(gold, answer) if gold else ():
            equal = plainly_equal(*pair)
            if equal is None:
                async with self._slots:
                    equal = await self._ask(pair)
            if equal is None:
                return Reason.TIME_OUT
            if equal:
                return Reason.CORRECT
        return Reason.WRONG

    async def close(self) -> None:
        while self._idle:
            await stop(self._idle.pop())

    async def _ask(self, pair: tuple[str, str]) -> bool | None:
        worker = self._idle.pop() if self._idle else await _start()
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(json.dumps(pair).encode() + b"\n")
            reply = await worker.stdout.readline()
        except asyncio.CancelledError:
            await stop(worker)
            raise
        if reply:
            self._idle.append(worker)
            return bool(json.loads(reply))
        if await worker.wait() == -signal.SIGPROF:
            return None
        raise RunError(
            f"A math grading worker ended with status {worker.returncode}. If it was killed for lack of "
            "memory, use fewer cores; otherwise its error is printed above."
        )


async def _start() -> Process:
    try:
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "hrbench.graders.math.worker", str(CPU_SECONDS)),
            stdin=PIPE,
            stdout=PIPE,
            # The order of SymPy's sets follows the hash seed, and some verdicts follow that order.
            env={**os.environ, "PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,
        )
    except OSError as error:
        raise RunError(f"Cannot start a math grading worker: {error}") from error
