"""The first process in a sandbox. It runs one program on each input that it is sent.

Every test is a forked process with real standard streams and its own folder, which saves starting
a sandbox and an interpreter for each. Expected outputs never come here. The file is passed to
Python as text, so it imports nothing from the package.

Requests are marshalled: the settings, then one input a test. Replies are `ready`, then for each test
a line `<ending> <size>` and that many bytes of output.
"""

import _thread
import gc
import marshal
import os
import resource
import site
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Callable
else:
    # `signal` adds only enums to this, and the modules behind them cost a fifth of a sandbox's time.
    import _signal as signal

NOBODY = 65534
TICK_SECONDS = 0.05
SLEEP_FACTOR = 3
"""A program may sleep or block for this many times its processor time."""
LINGER_SECONDS = 0.5
THREAD_STACK = 8 << 20
DEEP_STACK = 120 << 20
"""A stack size that is enough for a recursion through C of some 200,000 calls."""
C_CALL_BYTES = 256

# LeetCode and LiveCodeBench's runner give a function these names without an import.
CALL_IMPORTS = (
    "string re datetime collections heapq bisect copy math random statistics itertools functools operator "
    "io sys json builtins typing"
)
# Imported once here and not once a test, if the program names them.
COMMON_IMPORTS = "bisect collections decimal fractions heapq itertools math random re string threading typing"

# Only in its own process namespace may this process signal "everything".
CONTAINED = os.getpid() == 1
PARENT = os.getppid()
SET_LIMIT = resource.setrlimit
KILLS = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)
"""Signals that come from the kernel or a scheduler. Our own limits never send one unannounced."""


class SandboxJob:
    def __init__(self, settings: "dict[str, object]") -> None:
        self.__dict__.update(settings)

    program: str
    func_name: "str | None"
    packages: "list[str]"
    seconds: float
    patience: float
    """Seconds on the clock, after which a test is given up with no verdict."""
    memory: int
    output: int
    processes: int


def main() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    if sys.version_info >= (3, 14) and 0 < soft < DEEP_STACK and not 0 < hard < DEEP_STACK:
        # This Python measures its stack once, as it starts.
        resource.setrlimit(resource.RLIMIT_STACK, (DEEP_STACK, hard))
        os.execv(sys.executable, sys.orig_argv)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    job = SandboxJob(marshal.load(requests))
    names = prepare(job)
    replies.write(b"ready\n")
    replies.flush()
    number = 0
    while requests.peek(1):
        number += 1
        stdin, stdout = stream(marshal.load(requests)), stream(b"")
        os.mkdir(str(number))  # noqa: PTH102 (pathlib takes longer to import than a test takes to run)
        os.chmod(str(number), 0o777)  # noqa: PTH101
        if not (child := os.fork()):
            requests.close()
            confine(job, str(number), stdin, stdout, replies.fileno())
            replies.close()
            return call(job, names) if job.func_name else run(job, names, "__main__")
        ending = watch(job, child)
        if not CONTAINED:
            # This folder is on a disk. If that is full, the program could not write its output.
            os.close(stream(bytes(resource.getpagesize())))
        output = (
            os.pread(stdout, min(job.output, os.fstat(stdout).st_size), 0) if ending == "finished" else b""
        )
        os.close(stdin)
        os.close(stdout)
        replies.write(f"{ending} {len(output)}\n".encode() + output)
        replies.flush()


def prepare(job: SandboxJob) -> "dict[str, object]":
    """Make this interpreter what a program expects, and give the names that it starts with."""
    sys.path += job.packages
    sys.argv = ["solution.py"]
    site.setquit()
    sys.set_int_max_str_digits(0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if CONTAINED:
        os.chmod("/dev/shm", 0o1777)  # noqa: PTH101
    _thread.stack_size(THREAD_STACK)
    # Contest programs ask for an unlimited stack, and a refusal would crash them.
    resource.setrlimit = set_within_ceiling
    if (3, 12) <= sys.version_info < (3, 14):
        allow_deep_c_calls(job)
    names: dict[str, object] = {}
    if job.func_name:
        modules = CALL_IMPORTS.split()
        exec("".join(f"from {name} import *\n" for name in modules) + f"import {', '.join(modules)}", names)
        sys.setrecursionlimit(50_000)
    for name in set(COMMON_IMPORTS.split()).intersection(job.program.replace(",", " ").split()):
        __import__(name)
    # The first compile() builds the syntax tree's types, and a collection copies every page that it
    # visits. Left to each test, the two would double its cost.
    compile("", "", "exec")
    gc.freeze()
    return names


def allow_deep_c_calls(job: SandboxJob) -> None:
    """Let the stack alone bound a recursion through C, such as through `@cache` or `sum`.

    Python 3.12 and 3.13 stop one after a fixed count, as low as 500 calls, and have no setting for it.
    In a thread's state that count is the integer after the recursion limit.
    """
    import ctypes

    state = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_int))(("PyThreadState_Get", ctypes.pythonapi))
    usual, mark = sys.getrecursionlimit(), 1_234_567
    sys.setrecursionlimit(mark)
    place = state()[:24].index(mark) + 1
    sys.setrecursionlimit(usual)
    state()[place] = job.memory // C_CALL_BYTES

    def deepened(start: "Callable[..., object]") -> "Callable[..., object]":
        def start_deep(function: "Callable[..., object]", *arguments: object, **options: object) -> object:
            # Asking for the size also resets it.
            _thread.stack_size(stack := _thread.stack_size())

            def begin(*arguments: object, **options: object) -> object:
                state()[place] = max(stack, THREAD_STACK) // C_CALL_BYTES
                return function(*arguments, **options)

            return start(begin, *arguments, **options)

        return start_deep

    for name in {"start_new_thread", "start_joinable_thread"}.intersection(vars(_thread)):
        setattr(_thread, name, deepened(getattr(_thread, name)))


def stream(content: bytes) -> int:
    """An unlinked file with the content. Unlike a pipe it has a size, which fast input readers need."""
    descriptor = os.open("stream", os.O_RDWR | os.O_CREAT | os.O_EXCL)
    os.unlink("stream")  # noqa: PTH108
    os.fchmod(descriptor, 0o666)
    # A bare write may stop short without an error.
    with open(descriptor, "wb", closefd=False) as file:
        file.write(content)
    os.lseek(descriptor, 0, os.SEEK_SET)
    return descriptor


def confine(job: SandboxJob, folder: str, stdin: int, stdout: int, replies: int) -> None:
    try:
        os.setsid()
        os.chdir(folder)
        os.environ["HOME"] = os.environ["TMPDIR"] = os.getcwd()  # noqa: PTH109
        limit(resource.RLIMIT_CORE, 0)
        limit(resource.RLIMIT_NOFILE, 64)
        limit(resource.RLIMIT_FSIZE, job.output)
        if sys.platform == "linux":
            limit(resource.RLIMIT_STACK, job.memory)
            limit(resource.RLIMIT_AS, job.memory)
        if CONTAINED:
            # The kernel does not hold root to a limit on processes.
            if os.getuid() == 0:
                os.setgroups([])
                os.setgid(NOBODY)
                os.setuid(NOBODY)
            limit(resource.RLIMIT_NPROC, job.processes)
        for target, source in enumerate([stdin, stdout, os.open(os.devnull, os.O_WRONLY)]):
            os.dup2(source, target)
            os.close(source)
    except (OSError, ValueError) as error:
        # Our failure must not pass for the program's.
        os.write(replies, f"cannot set the limits: {error}\n".encode())
        os._exit(1)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_PROF, job.seconds)
    if not CONTAINED:
        # Nothing else would end a sleeping program if its supervisor were killed.
        signal.setitimer(signal.ITIMER_REAL, job.patience + 1)


def limit(kind: int, value: int) -> None:
    set_within_ceiling(kind, (value, value))


def set_within_ceiling(kind: int, limits: "tuple[int, int]") -> None:
    ceiling = resource.getrlimit(kind)[1]
    # No limit is written as -1, which is the largest value once it is read as unsigned.
    soft, hard = (min(value, ceiling, key=lambda size: size % 2**64) for value in limits)
    SET_LIMIT(kind, (soft, hard))


def run(job: SandboxJob, names: "dict[str, object]", module_name: str) -> None:
    """Run the program as a module. The interpreter's own exit then joins its threads and flushes it."""
    module = sys.modules[module_name] = type(sys)(module_name)
    vars(module).update(names, __file__="solution.py")
    exec(compile(job.program, "solution.py", "exec", dont_inherit=True), vars(module))


def call(job: SandboxJob, names: "dict[str, object]") -> None:
    import json

    assert job.func_name
    arguments = [json.loads(line) for line in sys.stdin if line.strip()]
    # What the function prints is not its answer.
    result = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    run(job, names, "solution")
    module = sys.modules["solution"]
    owner = module.Solution() if hasattr(getattr(module, "Solution", None), job.func_name) else module
    value = getattr(owner, job.func_name)(*arguments)
    with result:
        result.write(json.dumps(value, default=lambda array: array.tolist()))


class Meter:
    """Measures what a test uses. Time spent stopped, or waiting for a core or a disk, is not counted."""

    def __init__(self, child: int) -> None:
        self._child = child
        self._earlier = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        self.processor = self.asleep = 0.0
        self.pages = 0

    def read(self, seconds: float = 0) -> None:
        """Takes a reading. If all the test's threads sleep, the `seconds` since the last count as sleep."""
        states, ticks, self.pages = set(), 0, 0
        for pid in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):  # noqa: PTH208
            try:
                if pid != "1" and (CONTAINED or os.getsid(int(pid)) == self._child):
                    fields = status(f"/proc/{pid}")
                    ticks += sum(map(int, fields[11:15]))
                    self.pages += int(fields[21])
                    states |= {status(task.path)[0] for task in list(os.scandir(f"/proc/{pid}/task"))}
            except (OSError, IndexError):
                continue
        ended = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - self._earlier
        self.processor = ended + ticks / os.sysconf("SC_CLK_TCK")
        if states - {b"Z"} == {b"S"}:
            self.asleep += seconds


def status(task: str) -> "list[bytes]":
    """The fields of proc_pid_stat(5), from the state on."""
    with open(f"{task}/stat", "rb") as file:  # noqa: PTH123
        return file.read().rpartition(b")")[2].split()


def watch(job: SandboxJob, child: int) -> str:
    """Wait for a test to end, end all that it started, and say how it went."""
    everything = -1 if CONTAINED else -child
    deadline = time.monotonic() + job.patience
    meter = Meter(child)
    breaches = []

    def check(*_: object) -> None:
        meter.read(TICK_SECONDS)
        if meter.processor > job.seconds:
            breaches.append("time-out")
        elif meter.asleep > SLEEP_FACTOR * job.seconds:
            breaches.append("asleep")
        elif CONTAINED and (meter.pages + scratch_pages()) * resource.getpagesize() > job.memory:
            breaches.append("crashed")
        elif time.monotonic() > deadline or os.getppid() != PARENT:
            breaches.append("starved")
        if breaches:
            send(everything, signal.SIGKILL)

    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, TICK_SECONDS, TICK_SECONDS)
    _, ending, usage = os.wait4(child, 0)
    code = os.waitstatus_to_exitcode(ending)
    if code == -signal.SIGPROF or usage.ru_utime + usage.ru_stime > job.seconds:
        breaches.append("time-out")
    if -code in KILLS:
        breaches.append("killed")
    if code and time.monotonic() > deadline:
        breaches.append("starved")
    if code == -signal.SIGSEGV and 0 < resource.getrlimit(resource.RLIMIT_STACK)[1] < DEEP_STACK:
        breaches.append("cramped")
    if not code and any_left(everything):
        meter.read()
        allowed = meter.processor + meter.asleep + LINGER_SECONDS
        while not breaches and any_left(everything) and meter.processor + meter.asleep < allowed:
            time.sleep(0.005)
    signal.setitimer(signal.ITIMER_REAL, 0)
    if code or any_left(everything):
        breaches.append("crashed")
        send(everything, signal.SIGKILL)
    return breaches[0] if breaches else "finished"


def any_left(everything: int) -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        pass
    return send(everything, 0)


def send(target: int, number: int) -> bool:
    try:
        os.kill(target, number)
    except ProcessLookupError:
        return False
    return True


def scratch_pages() -> int:
    disks = map(os.statvfs, (".", "/dev/shm"))
    return sum(disk.f_blocks - disk.f_bfree + disk.f_files - disk.f_ffree for disk in disks)


if __name__ == "__main__":
    main()
