"""Times what a developer waits for when every reply is already in the store, each as a whole process.

python benchmarks/stored_speed.py
"""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from contenders import Command, measure

ROUNDS = 5
METHODS = "full_think,no_think,routing,speculative_entropy"


def command(name: str, limit: int) -> Command:
    selection = ["--study=laptop", "--datasets=mini_math", f"--methods={METHODS}", f"--limit={limit}"]
    return [sys.executable, "-m", "hrbench", name, *selection]


def call(limit: int) -> Command:
    selection = f"'laptop', datasets='mini_math', methods='{METHODS}', limit={limit}"
    return [sys.executable, "-c", f"from hrbench import run; run({selection}).runs"]


def main() -> None:
    # A limit that has not been run makes a new selection, with its own jobs, tables and report.
    works: dict[str, Callable[[int], Command]] = {
        "run from Python, the same selection again": lambda _: call(100),
        "hrbench verify": lambda _: command("verify", 100),
        "run from Python, a new selection": lambda turn: call(99 - turn),
        "hrbench run, a new selection": lambda turn: command("run", 101 + turn),
    }
    with TemporaryDirectory() as name:
        for limit in (100 + ROUNDS + 1, 100):
            measure(command("run", limit), Path(name))
        rounds = [[measure(work(turn), Path(name)) for work in works.values()] for turn in range(ROUNDS)]
    for title, times in zip(works, zip(*rounds, strict=True), strict=True):
        print(f"{title:<45}{sorted(times, key=lambda each: each.seconds)[ROUNDS // 2]}")


if __name__ == "__main__":
    main()
