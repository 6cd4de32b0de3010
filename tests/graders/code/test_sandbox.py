"""Every program here is bounded, so that it would do no harm if its guard failed.

Each prints the right answer if its misdeed succeeds.
"""

import asyncio
import shutil
import socket
import sys
import uuid
from pathlib import Path

import psutil
import pytest

from hrbench.base.problem import CodeTest, Problem
from hrbench.domains.grader import Grader
from hrbench.errors import InputError
from hrbench.graders.code.sandbox import sandbox_problem
from hrbench.graders.grade import Output
from hrbench.graders.spec import GradingSpec, Limits

PROBLEM = Problem("p", "", "code", tests=(CodeTest("", "ok"),))
LIMITS = Limits(seconds=2, memory_mb=128, output_mb=1, processes=8)


@pytest.fixture
def reason(sandbox, grade):
    """Afterwards a harmless program must still pass."""

    def reason(program, limits=LIMITS):
        return grade(PROBLEM, f"```python\n{program}\nprint('ok')\n```", limits=limits).reason

    yield reason
    assert reason(f"# {uuid.uuid4()}") == "correct"


def running_with(name):
    found = psutil.process_iter(["name", "status"])
    return [each for each in found if each.info["name"] == name and each.info["status"] != "zombie"]


def take_name(name):
    return f"import ctypes\nctypes.CDLL(None).prctl(15, b'{name}')\n"


@pytest.mark.parametrize(
    "program",
    [
        "import time\nwhile time.process_time() < 10: pass",
        "import signal, time\nsignal.signal(signal.SIGPROF, signal.SIG_IGN)\n"
        "while time.process_time() < 10: pass",
        "import time\ntime.sleep(10)",
        "import threading\nthreading.Event().wait(10)",
        "import os, time\nif not os.fork():\n    while time.process_time() < 10: pass\nos.wait()",
        "import os, time\nfor _ in range(5):\n    if not os.fork():\n"
        "        while time.process_time() < 0.06: pass\n        os._exit(0)\n    os.wait()",
    ],
)
def test_a_program_that_loops_or_sleeps_times_out(reason, program):
    assert reason(program, Limits(seconds=0.1)) == "time-out"


@pytest.mark.parametrize(
    "program",
    [
        pytest.param("for _ in range(20): print(' ' * 2**20)", id="floods stdout"),
        pytest.param(
            "import resource\nresource.setrlimit(resource.RLIMIT_AS, (-1, -1))\nheld = bytes(400 << 20)",
            id="asks for more memory",
        ),
        pytest.param("held = [b'x' * 2**20 + bytes(n) for n in range(400)]", id="allocates"),
        pytest.param(
            "import os, time\nfor _ in range(4):\n    if not os.fork():\n        held = b'x' * (70 << 20)\n"
            "        time.sleep(3)\n        os._exit(0)\nfor _ in range(4): os.wait()",
            id="allocates in several processes",
        ),
        pytest.param(
            "import time\nfor n in range(200): open(str(n), 'wb').write(bytes(10**6))\ntime.sleep(3)",
            id="fills its folder",
        ),
        pytest.param(
            "import os, time\nfor _ in range(20):\n    if not os.fork():\n        time.sleep(1)\n"
            "        os._exit(0)\nfor _ in range(20): os.wait()",
            id="forks",
        ),
    ],
)
def test_a_program_that_takes_too_much_is_stopped(reason, program):
    assert reason(program) == "runtime error"


def test_the_limit_on_processes_is_the_kernels_also_for_root(sandbox, grade):
    program = (
        "import threading\nthreading.stack_size(1 << 16)\nstarted = 1\ntry:\n    while started < 40:\n"
        "        threading.Thread(target=threading.Event().wait, daemon=True).start()\n        started += 1\n"
        "except RuntimeError:\n    print('ok' if started in (7, 8) else started)"
    )
    assert grade(PROBLEM, program, limits=LIMITS).correct


def test_a_child_that_is_left_running_is_killed_and_fails_the_test(reason):
    name = uuid.uuid4().hex[:12]
    program = (
        take_name(name)
        + "import os, time\nif not os.fork():\n    os.setsid()\n    time.sleep(30)\n    os._exit(0)"
    )
    assert reason(program) == "runtime error"
    assert not running_with(name)


def test_a_program_cannot_write_outside_its_folder(reason, tmp_path):
    name = uuid.uuid4().hex
    for target in (
        tmp_path / name,
        Path("/", name),
        Path("/dev", name),
        Path(pytest.__file__).with_name(name),
    ):
        try:
            assert reason(f"open({str(target)!r}, 'w')") == "runtime error"
            assert not target.exists()
        finally:
            target.unlink(missing_ok=True)


def test_a_program_cannot_reach_a_listener_on_loopback(reason):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        assert (
            reason(f"import socket\nsocket.create_connection({listener.getsockname()}, 1)") == "runtime error"
        )
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_program_sees_neither_our_files_nor_our_environment(reason, tmp_path, monkeypatch):
    monkeypatch.setenv("HRBENCH_TEST_KEY", "made-up")
    (tmp_path / "expected").write_text("ok")
    assert reason("import os\nos.environ['HRBENCH_TEST_KEY']") == "runtime error"
    assert reason(f"import os\nos.stat({str(tmp_path / 'expected')!r})") == "runtime error"
    assert reason(f"import os\nos.stat({__file__!r})") == "runtime error"


def test_the_home_folder_shows_only_the_way_to_python(sandbox, grade):
    home = Path.home().resolve()
    prefixes = [Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix)]
    allowed = {prefix.relative_to(home).parts[:1] for prefix in prefixes if prefix.is_relative_to(home)}
    program = f"import pathlib\nseen = {{(path.name,) for path in pathlib.Path('{home}').glob('*')}}"
    assert grade(PROBLEM, f"{program}\nprint('ok' if seen <= set({list(allowed)}) else seen)").correct


def test_a_program_cannot_kill_its_supervisor(reason):
    assert (
        reason("import os\nassert os.getppid() == 1\nos.kill(1, 9)\nraise SystemExit(1)") == "runtime error"
    )


def test_a_program_that_kills_itself_fails_its_test(reason):
    assert reason("import os\nos.kill(os.getpid(), 9)") == "runtime error"


def grade_once(**settings):
    async def run():
        async with Grader() as grader:
            return await grader.grade(PROBLEM, Output("print('ok')", "", False), GradingSpec(**settings))

    return asyncio.run(run())


def test_without_bubblewrap_code_is_refused_unless_the_user_opts_out(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"apt install bubblewrap.*grading\.sandbox: false"):
        grade_once()
    assert grade_once(sandbox=False).correct


def test_a_bubblewrap_that_cannot_start_is_reported_with_its_own_message(monkeypatch, tmp_path):
    broken = tmp_path / "bwrap"
    broken.write_text(
        f"#!{shutil.which('sh')}\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n"
    )
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "No permissions to create new namespace" in sandbox_problem()
