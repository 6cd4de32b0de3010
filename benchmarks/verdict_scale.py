"""Times tables, verification and the report on made-up results of the paper study's size.

    python benchmarks/verdict_scale.py FOLDER [--times 10]

The numbers that it writes into FOLDER are random. They show nothing about any model.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from hrbench.study.plan import make_plan
from hrbench.study.selection import Selection
from hrbench.tables.describing import describe
from hrbench.tables.description import Description, write_description
from hrbench.tables.problems import check_problems, write_problems_table
from hrbench.tables.runs import summarise, write_runs_table

DECISIONS = {"routing": ["think", "no_think"], "speculation": ["escalated", "no_think"]}


def paper_study(times: int) -> Description:
    planned = describe(make_plan(Selection("paper")))
    datasets = {key: replace(info, size=(info.size or 0) * times) for key, info in planned.datasets.items()}
    runs = tuple(replace(run, problems=datasets[run.dataset].size) for run in planned.runs)
    return replace(planned, about="Random numbers, made to time the report.", datasets=datasets, runs=runs)


def random_results(description: Description) -> pd.DataFrame:
    random = np.random.default_rng(0)
    difficulty = {key: random.normal(0, 2, info.size or 0) for key, info in description.datasets.items()}
    traits = {key: (random.normal(0, 0.25), random.normal(9, 0.6)) for key in description.methods}
    tables = []
    for run in description.runs:
        hard, (skill, length) = difficulty[run.dataset], traits[run.method]
        correct = random.logistic(skill, 0.5, len(hard)) > hard
        tokens = np.minimum(random.lognormal(length + hard / 5, 0.5).round(), 32768)
        tables.append(
            pd.DataFrame(
                {"model": run.model, "method": run.method, "dataset": run.dataset, "repeat": run.repeat}
                | {"problem_id": [f"problem-{index}" for index in range(len(hard))]}
                | {"correct": correct, "tokens": tokens, "reason": np.where(correct, "correct", "wrong")}
                | {"extracted": random.integers(1000, size=len(hard)).astype(str), "cut_off": tokens == 32768}
                | {
                    "decision": random.choice(
                        DECISIONS.get(description.methods[run.method].family, ["think"]), len(hard)
                    )
                }
                | {"generations": [f"{key:012x}" for key in random.integers(2**48, size=len(hard))]}
                | {"tokens_solve": tokens}
            )
        )
    return pd.concat(tables, ignore_index=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--times", type=int, default=1, help="multiply the problems of every dataset")
    arguments = parser.parse_args()
    description = paper_study(arguments.times)
    rows = random_results(description)
    start, processor = time.perf_counter(), time.process_time()
    problems = check_problems(rows)
    write_problems_table(problems, arguments.folder / "problems.csv")
    write_runs_table(summarise(problems), arguments.folder / "runs.csv")
    write_description(arguments.folder, description)
    print(f"{len(description.runs)} runs, {len(rows):,} rows")
    _show(
        "tables", start, time.process_time() - processor, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    )
    del rows, problems
    for words in (["verify", "--json", "--results"], ["report"]):
        start = time.perf_counter()
        command = [sys.executable, "-m", "hrbench", *words, str(arguments.folder)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        # Random results differ from the paper, which is status 1.
        if os.waitstatus_to_exitcode(status) not in ((0, 1) if words[0] == "verify" else (0,)):
            sys.exit(f"hrbench {words[0]} failed")
        _show(words[0], start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)


def _show(stage: str, start: float, processor: float, kilobytes: int) -> None:
    seconds = time.perf_counter() - start
    print(
        f"{stage}: {seconds:.1f} s, {processor:.1f} s of processor time, {kilobytes / 1024:.0f} MB",
        flush=True,
    )


if __name__ == "__main__":
    main()
