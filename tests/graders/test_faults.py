"""A fault of the machine is an error and never a verdict, and nothing outlives a killed grader."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

from hrbench.base.problem import CodeTest, Problem
from hrbench.errors import RunError
from hrbench.graders.grade import Output
from hrbench.graders.spec import GradingSpec, Limits
from hrbench.store.grades import open_grader
from hrbench.store.root import Store

NAME = "sleeping"
SLEEPS = f"import ctypes, time\nctypes.CDLL(None).prctl(15, b'{NAME}')\ntime.sleep(40)"
GRADE = [sys.executable, "-m", "hrbench", "grade"]


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def descendant(pid, fits):
    with suppress(psutil.NoSuchProcess):
        return next(filter(fits, psutil.Process(pid).children(recursive=True)), None)


def sleeper(pid):
    return wait_until(lambda: descendant(pid, lambda each: each.name() == NAME))


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == "zombie"
    return True


def rows_file(folder, *rows):
    path = folder / "rows.jsonl"
    path.write_text("\n".join(json.dumps({"id": 1, **row}) for row in rows))
    return path


def code_row(program, stdin="", output=""):
    return {"domain": "code", "response": program, "tests": [{"input": stdin, "output": output}]}


@pytest.mark.parametrize(
    ("generations_up", "number", "message"),
    [
        pytest.param(0, signal.SIGKILL, "killed from outside", id="the program, for lack of memory"),
        pytest.param(0, signal.SIGTERM, "killed from outside", id="the program, by a scheduler"),
        pytest.param(1, signal.SIGKILL, "The sandbox failed", id="its supervisor"),
        pytest.param(2, signal.SIGKILL, "The sandbox failed", id="bubblewrap"),
    ],
)
def test_a_kill_is_an_error_and_stores_no_verdict(sandbox, tmp_path, generations_up, number, message):
    dataset = SimpleNamespace(id="d", domain="code", grading=GradingSpec(limits=Limits(seconds=60)))
    problem, store = Problem("p", "", "code", tests=(CodeTest("", ""),)), Store(tmp_path / "store")

    async def run():
        async with open_grader(store, dataset, 1) as grader:
            grading = asyncio.create_task(grader.grade(problem, Output(SLEEPS, SLEEPS, False)))
            program = await asyncio.to_thread(sleeper, os.getpid())
            [program, *program.parents()][generations_up].send_signal(number)
            await grading

    with pytest.raises(RunError, match=message):
        asyncio.run(run())
    assert [path.name for path in store.grades("d").iterdir()] == ["claims"]


@pytest.mark.parametrize(
    "row",
    [
        pytest.param(code_row("print(len(input()))", "x" * 100_000, "100000"), id="for the input"),
        pytest.param(code_row("print('x' * 100_000)", "", "x" * 100_000), id="for the output"),
    ],
)
def test_without_the_sandbox_a_disk_with_no_room_is_an_error(sandbox, tmp_path, row):
    disk = tmp_path / "disk"
    disk.mkdir()
    small = ["bwrap", "--dev-bind", "/", "/", "--size", "65536", "--tmpfs", disk, "--setenv", "TMPDIR", disk]
    command = [*small, *GRADE, rows_file(tmp_path, row), "--no-sandbox"]
    done = subprocess.run(command, capture_output=True, text=True)
    if "Unknown option --size" in done.stderr:
        pytest.skip("this bubblewrap cannot make a small disk")
    assert (done.returncode, done.stdout) == (1, "")
    assert "No space left on device" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]])
def test_no_process_outlives_a_killed_grader(sandbox, tmp_path, flags):
    tower = {"domain": "math", "response": r"\boxed{9^{9^{9^{9}}}}", "gold": "4"}
    rows = rows_file(tmp_path, code_row(SLEEPS), *([] if flags else [tower]))
    command = [*GRADE, rows, "--seconds", "60", "--workers", "2", *flags]

    def is_at_work(process):
        return "hrbench.graders.math.worker" in process.cmdline() and process.cpu_times().user > 0.3

    with subprocess.Popen(command, env={**os.environ, "TMPDIR": str(tmp_path)}) as grader:
        try:
            sleeper(grader.pid)
            if not flags:
                # Stopped, it is like one deep in a comparison: it does not see its input close.
                wait_until(lambda: descendant(grader.pid, is_at_work)).suspend()
            started = psutil.Process(grader.pid).children(recursive=True)
        finally:
            grader.kill()
    try:
        wait_until(lambda: all(map(has_ended, started)))
    finally:
        for process in started:
            with suppress(psutil.NoSuchProcess):
                process.kill()
