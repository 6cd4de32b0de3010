"""The first process in a sandbox. It runs one program on each input that it is sent.

Every test is a forked process with real standard streams and its own folder, which saves starting
a sandbox and an interpreter for each. Expected outputs never come here. The file is passed to
Python as text, so it imports nothing from the package.

Requests are marshalled: the settings, then one input a test. Replies are `ready`, then for each test
a line `<ending> <size>` and that many bytes of output.
"""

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
else:
    # `signal` adds only enums to this, and the modules behind them cost a fifth of a sandbox's time.
    import _signal as signal

NOBODY = 65534
TICK_SECONDS = 0.05
CLOCK_FACTOR = 3
"""A program that sleeps or blocks uses no processor time, so the clock limits it too."""
LINGER_SECONDS = 0.5
STACK_BYTES = 120 << 20
"""Deep recursion needs more than the usual 8 MiB. Linux leaves 128 MiB free below a running stack."""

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
KILLS = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)
"""No limit of ours ends a program with one of these unannounced. The kernel and schedulers do."""


class Job:
    def __init__(self, settings: "dict[str, object]") -> None:
        self.__dict__.update(settings)

    program: str
    func_name: "str | None"
    packages: "list[str]"
    seconds: float
    memory: int
    output: int
    processes: int


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    job = Job(marshal.load(requests))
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


def prepare(job: Job) -> "dict[str, object]":
    """Make this interpreter what a program expects, and give the names that it starts with."""
    sys.path += job.packages
    sys.argv = ["solution.py"]
    site.setquit()
    sys.set_int_max_str_digits(0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if CONTAINED:
        os.chmod("/dev/shm", 0o1777)  # noqa: PTH101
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


def stream(content: bytes) -> int:
    """A file with no name. Unlike a pipe it has a size, which fast readers of input ask for."""
    descriptor = os.open("stream", os.O_RDWR | os.O_CREAT | os.O_EXCL)
    os.unlink("stream")  # noqa: PTH108
    os.fchmod(descriptor, 0o666)
    # A bare write may stop short without an error.
    with open(descriptor, "wb", closefd=False) as file:
        file.write(content)
    os.lseek(descriptor, 0, os.SEEK_SET)
    return descriptor


def confine(job: Job, folder: str, stdin: int, stdout: int, replies: int) -> None:
    try:
        os.setsid()
        os.chdir(folder)
        os.environ["HOME"] = os.environ["TMPDIR"] = os.getcwd()  # noqa: PTH109
        limit(resource.RLIMIT_CORE, 0)
        limit(resource.RLIMIT_NOFILE, 64)
        limit(resource.RLIMIT_FSIZE, job.output)
        if sys.platform == "linux":
            limit(resource.RLIMIT_STACK, STACK_BYTES)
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
        signal.setitimer(signal.ITIMER_REAL, CLOCK_FACTOR * job.seconds + 1)


def limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (value, value))


def run(job: Job, names: "dict[str, object]", module_name: str) -> None:
    """Run the program as a module. The interpreter's own exit then joins its threads and flushes it."""
    module = sys.modules[module_name] = type(sys)(module_name)
    vars(module).update(names, __file__="solution.py")
    exec(compile(job.program, "solution.py", "exec", dont_inherit=True), vars(module))


def call(job: Job, names: "dict[str, object]") -> None:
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


def watch(job: Job, child: int) -> str:
    """Wait for a test to end, end all that it started, and say how it went."""
    everything = -1 if CONTAINED else -child
    deadline = time.monotonic() + CLOCK_FACTOR * job.seconds
    breaches = []

    def check(*_: object) -> None:
        if time.monotonic() > deadline or os.getppid() != PARENT:
            breaches.append("time-out")
        elif CONTAINED and memory_held() > job.memory:
            breaches.append("crashed")
        if breaches:
            send(everything, signal.SIGKILL)

    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, TICK_SECONDS, TICK_SECONDS)
    _, status, usage = os.wait4(child, 0)
    code = os.waitstatus_to_exitcode(status)
    if code == -signal.SIGPROF or usage.ru_utime + usage.ru_stime > job.seconds:
        breaches.append("time-out")
    if -code in KILLS:
        breaches.append("killed")
    patience = time.monotonic() + LINGER_SECONDS
    while not code and not breaches and any_left(everything) and time.monotonic() < patience:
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


def memory_held() -> int:
    """The bytes in all processes and scratch files together. The kernel limits each only by itself."""
    pages = 0
    for entry in os.scandir("/proc"):
        if entry.name.isdigit() and entry.name != "1":
            try:
                with open(f"{entry.path}/statm", "rb") as file:  # noqa: PTH123
                    pages += int(file.read().split()[1])
            except (OSError, IndexError):
                continue
    for folder in (".", "/dev/shm"):
        disk = os.statvfs(folder)
        pages += disk.f_blocks - disk.f_bfree + disk.f_files - disk.f_ffree
    return pages * resource.getpagesize()


if __name__ == "__main__":
    main()
