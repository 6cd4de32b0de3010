"""Times the code grader, sandbox included, against one plain subprocess a test on every test.

    python benchmarks/grader_speed.py DATA [--every N] [--seconds S]

Ours stops at a program's first failing test, as it does in a study.
The plain grader runs other people's programs with no sandbox, so use a machine that you can discard.
"""

import argparse
import asyncio
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from grader_agreement import Case, code_codeforces, grade_cases

from hrbench.graders.code.answer import code_answer
from hrbench.graders.spec import GradingSpec, Limits


def plain(cases: list[Case], limits: Limits) -> list[bool]:
    def passes(program: Path, test: dict[str, str]) -> bool:
        try:
            done = subprocess.run(
                [sys.executable, program],
                input=test["input"].encode(),
                capture_output=True,
                cwd=program.parent,
                env={},
                timeout=limits.seconds,
            )
        except subprocess.TimeoutExpired:
            return False
        return done.returncode == 0 and done.stdout.split() == test["output"].encode().split()

    # The programs inherit this limit. A `preexec_fn` would make each start a full fork of this process.
    usual = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (limits.memory_mb << 20, usual[1]))
    verdicts = []
    for case in cases:
        with TemporaryDirectory() as folder:
            program = Path(folder, "solution.py")
            program.write_text(code_answer(case["response"]) or "", encoding="utf-8")
            results = [passes(program, test) for test in case["tests"]]
            verdicts.append(all(results))
    resource.setrlimit(resource.RLIMIT_AS, usual)
    return verdicts


def ours(cases: list[Case], limits: Limits, workers: int) -> list[bool]:
    return [grade.correct for grade in asyncio.run(grade_cases(cases, GradingSpec(limits=limits), workers))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth program")
    parser.add_argument("--seconds", type=float, default=1, help="the time limit of both graders")
    arguments = parser.parse_args()
    cases = list(code_codeforces(arguments.data))[:: arguments.every]
    limits, cores = Limits(seconds=arguments.seconds), len(os.sched_getaffinity(0))
    print(f"{len(cases)} programs, {sum(len(case['tests']) for case in cases)} tests")
    graders: dict[str, Callable[[], list[bool]]] = {
        "plain": lambda: plain(cases, limits),
        "hrbench, 1 worker": lambda: ours(cases, limits, 1),
        f"hrbench, {cores} workers": lambda: ours(cases, limits, cores),
    }
    seconds, verdicts = {}, {}
    for name, grade in graders.items():
        start = time.perf_counter()
        verdicts[name] = grade()
        seconds[name] = time.perf_counter() - start
        ratio = seconds["plain"] / seconds[name]
        differing = sum(a != b for a, b in zip(verdicts["plain"], verdicts[name], strict=True))
        counts = f"{sum(verdicts[name]):5} pass {differing:3} differ from plain"
        print(f"{name:<22}{seconds[name]:7.1f} s {ratio:5.1f}x {counts}", flush=True)


if __name__ == "__main__":
    main()
