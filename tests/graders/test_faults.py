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
from hrbench.graders.code import sandbox as sandbox_module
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


def grade_in_store(store, program, spec, meddle=None):
    """The grade, and whether it had to be computed."""
    dataset = SimpleNamespace(id="d", domain="code", grading=spec)
    problem = Problem("p", "", "code", tests=(CodeTest("", "ok"),))

    async def run():
        async with open_grader(store, dataset, 1) as grader:
            grading = asyncio.create_task(grader.grade(problem, Output(program, program, False)))
            if meddle:
                await asyncio.to_thread(meddle)
            return (await grading).reason, bool(grader.graded)

    return asyncio.run(run())


# A stopped process is one that the machine gives no processor at all.
STOPS = "import signal\nsignal.raise_signal(signal.SIGSTOP)\n"
NAMED = f"import ctypes, os\nctypes.CDLL(None).prctl(15, b'{NAME}')\n"


def resume_after(seconds):
    def resume():
        def is_stopped(process):
            return process.name() == NAME and process.status() == "stopped"

        program = wait_until(lambda: descendant(os.getpid(), is_stopped))
        time.sleep(seconds)
        program.resume()

    return resume


@pytest.mark.parametrize(
    ("program", "contained"),
    [
        pytest.param(f"{STOPS}print('ok')", True, id="the program"),
        pytest.param(f"{STOPS}print('ok')", False, id="the program, with no sandbox"),
        pytest.param(f"if os.fork(): os.wait()\nelse: exec({STOPS!r}); print('ok')", True, id="its child"),
        pytest.param(f"if not os.fork(): exec({STOPS!r}); print('ok')", True, id="a child that outlasts it"),
    ],
)
def test_time_without_a_processor_does_not_count(sandbox, tmp_path, program, contained):
    spec = GradingSpec(sandbox=contained, limits=Limits(seconds=0.3))
    assert grade_in_store(Store(tmp_path), NAMED + program, spec, resume_after(1.2)) == ("correct", True)


@pytest.mark.parametrize("contained", [True, False])
def test_a_program_that_never_gets_a_processor_is_an_error_and_is_run_again(sandbox, tmp_path, contained):
    store, spec = Store(tmp_path), GradingSpec(sandbox=contained, limits=Limits(seconds=0.3))
    program = f"{NAMED}{STOPS}print('ok')"
    with pytest.MonkeyPatch.context() as patch, pytest.raises(RunError, match="overloaded"):
        patch.setattr(sandbox_module, "CLOCK_SECONDS", -2)
        grade_in_store(store, program, spec)
    assert grade_in_store(store, program, spec, resume_after(0)) == ("correct", True)


@pytest.mark.parametrize("contained", [True, False])
@pytest.mark.parametrize(("program", "stored"), [("while True: abs(1)", True), (SLEEPS, False)])
def test_only_a_time_out_on_the_processor_is_stored(sandbox, tmp_path, program, stored, contained):
    store, spec = Store(tmp_path), GradingSpec(sandbox=contained, limits=Limits(seconds=0.2))
    assert grade_in_store(store, program, spec) == ("time-out", True)
    assert grade_in_store(store, program, spec) == ("time-out", not stored)


def test_a_machines_small_stack_is_an_error_only_for_a_program_that_needs_more(sandbox, tmp_path):
    program = (
        "import functools, resource, sys\nresource.setrlimit(resource.RLIMIT_STACK, (-1, -1))\n"
        "sys.setrecursionlimit(10**6)\nf = functools.cache(lambda n: n and f(n - 1))\nprint(f(int(input())))"
    )
    rows = rows_file(tmp_path, code_row(program, "100", "0"), code_row(program, "100000", "0"))
    command = ["sh", "-c", 'ulimit -s 8192 && exec "$@"', "sh", *GRADE, rows]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, json.loads(done.stdout)["correct"]) == (1, True)
    assert "ulimit -Hs" in done.stderr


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
