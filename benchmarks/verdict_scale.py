"""Times `hrbench tables`, `verify` and `report` on made-up work of the paper study's size.

    python benchmarks/verdict_scale.py [--times 10] [--gigabytes 2] [--keep FOLDER]

It writes what the study's rollout and evaluation jobs would leave into a temporary folder, which needs
80% of the text's size on disk. Grades and replies are random, and show nothing about any model.
"""

import argparse
import json
import os
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hrbench.base.call import Call
from hrbench.base.problem import Problem, write_problems
from hrbench.graders.grade import Reason
from hrbench.jobs.graph import Jobs
from hrbench.jobs.plan_file import write_plan
from hrbench.jobs.receipts import Receipt, write_receipt
from hrbench.results.transcripts import Transcript, TranscriptWriter, read_transcripts
from hrbench.stages.data import FILE_NAME
from hrbench.stages.evaluate.stage import ROWS_FILE
from hrbench.study.plan import make_plan
from hrbench.study.runs import Run
from hrbench.study.selection import Selection

DECISIONS = {"routing": ["think", "no_think"], "speculation": ["escalated", "no_think"]}
ABOUT = "description=Random results of the paper study's size. They show nothing about any model."
CAP = 32768
ANSWER_CHARACTERS = 1000
PROMPT_CHARACTERS = 500


class MadeUpWork:
    def __init__(self, jobs: Jobs, times: int, gigabytes: float) -> None:
        self._jobs, self._study = jobs, jobs.plan.study
        self._random = np.random.default_rng(0)
        self._difficulty = {
            id: self._random.normal(0, 2, (spec.rows or 0) * times)
            for id, spec in self._study.datasets.items()
        }
        self._traits = {id: self._random.normal([0, 9], [0.25, 0.6]) for id in self._study.methods}
        self._prose = self._made_up_prose()
        self.rows = sum(len(self._difficulty[run.dataset]) for run in jobs.plan.runs)
        self._characters_a_run = {
            id: gigabytes * 1e9 / self.rows * len(problems) for id, problems in self._difficulty.items()
        }
        self.characters = 0

    def write(self) -> None:
        for job in self._jobs.of():
            job.folder.mkdir(parents=True)
            facts: dict[str, Any] = {}
            if job.stage == "data":
                facts = {"problems": len(self._difficulty[job.dataset]), "digest": "made up"}
                ids = (f"problem-{index}" for index in range(facts["problems"]))
                write_problems(job.folder / FILE_NAME, (Problem(id, id, "math", "1") for id in ids))
            elif job.stage == "train":
                facts = {"metrics": [{"step": step, "loss": self._random.random()} for step in range(200)]}
            elif job.stage == "rollout":
                facts = {"weights": {}, "origins": {}}
            elif job.stage == "evaluate":
                facts = {
                    "rollouts": [rollout.name for rollout in job.needed("rollout")],
                    "judged_by": [],
                    "judge_providers": [],
                }
            write_receipt(job, Receipt(facts=facts))
        for job in self._jobs.of("evaluate"):
            with (job.folder / ROWS_FILE).open("w") as rows:
                for rollout in job.needed("rollout"):
                    for run in (run for run in job.runs if run in rollout.answers):
                        with TranscriptWriter(rollout.folder, [run.key]) as answers:
                            for row, answer in self._run(run):
                                rows.write(json.dumps(row) + "\n")
                                answers.add(answer)

    def _run(self, run: Run) -> Iterator[tuple[dict[str, Any], Transcript]]:
        random, hard = self._random, self._difficulty[run.dataset]
        skill, length = self._traits[run.method]
        tokens = np.minimum(random.lognormal(length + hard / 5, 0.5), CAP).astype(int)
        columns = (
            random.logistic(skill, 0.5, len(hard)) > hard,
            tokens,
            random.choice(DECISIONS.get(self._study.methods[run.method].family, ["think"]), len(hard)),
            (tokens / tokens.sum() * self._characters_a_run[run.dataset]).astype(int),
            random.integers(len(self._prose) // 2, size=len(hard)),
        )
        names = {"model": run.model, "method": run.method, "dataset": run.dataset, "repeat": run.repeat}
        for index, values in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
            correct, cost, decision, characters, start = values
            text, key = self._prose[start : start + characters], random.bytes(16).hex()
            self.characters += len(text)
            common = names | {"problem_id": f"problem-{index}", "decision": decision, "cut_off": cost == CAP}
            grade = {"correct": correct, "reason": Reason.CORRECT if correct else Reason.WRONG}
            # What is extracted from a reply to a code problem is the start of its program.
            extracted = (
                text[-200:] if self._study.datasets[run.dataset].domain == "code" else str(start % 1000)
            )
            yield (
                common
                | grade
                | {"extracted": extracted, "generations": key[:12], "tokens": cost, "tokens_solve": cost},
                Transcript(
                    **common,
                    calls=[Call("solve", cost, key, "think", self._prose[:PROMPT_CHARACTERS], text)],
                    text=text,
                    answer=text[-ANSWER_CHARACTERS:],
                ),
            )

    def _made_up_prose(self) -> str:
        """Words by Zipf's law, with the newlines, LaTeX and symbols that JSON has to escape."""
        letters, random = list(string.ascii_lowercase), self._random
        words = ["the", "\n", "=", "\\frac{1}{2}", "so,", "\n\n", "$x^2$", '"wait"', "≤"]
        words += ["".join(random.choice(letters, random.integers(2, 9))) for _ in range(3000)]
        weights = 1 / np.arange(3, len(words) + 3)
        # Longer than the compressor's window, so that replies do not repeat within it.
        return "".join(
            " ".join(
                words[index]
                for index in random.choice(len(words), 100_000, p=weights / weights.sum()).tolist()
            )
            for _ in range(24)
        )


def measure(words: Sequence[str], statuses: Sequence[int] = (0,)) -> float:
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "hrbench", *words], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) not in statuses:
        sys.exit(f"hrbench {words[0]} failed")
    processor, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"{words[0]}: {seconds:.1f} s, {processor:.1f} s of processor time, {megabytes:.0f} MB", flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--times", type=int, default=1, help="multiply the problems of every dataset")
    parser.add_argument("--gigabytes", type=float, default=2, help="the text of all replies together")
    parser.add_argument("--keep", type=Path, help="a new folder to leave the results in, to look at them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as output:
        plan = make_plan(Selection("paper", set=(ABOUT,), output=arguments.keep or Path(output)))
        jobs = Jobs(plan)
        work, start = MadeUpWork(jobs, arguments.times, arguments.gigabytes), time.process_time()
        work.write()
        write_plan(plan, plan.file)
        stored = sum(path.stat().st_size for path in plan.folder.rglob("*.zst"))
        print(
            f"{len(plan.runs)} runs, {work.rows:,} rows and {work.characters / 1e9:.2f} GB of text "
            f"({stored / 1e9:.2f} GB on disk), made in {time.process_time() - start:.0f} s of processor time",
            flush=True,
        )
        seconds = measure(["tables", f"--plan={plan.file}", f"--job={jobs.tables.name}"])
        # Random results differ from the paper, which is status 1.
        seconds += measure(["verify", *plan.selection.arguments()], (0, 1))
        seconds += measure(["report", str(plan.folder)])
        page = (plan.folder / "report.html").read_text()
        if "Call 1:" not in page or "transcript is not in this folder" in page:
            sys.exit("the report did not find its examples' replies")
        print(f"together: {seconds:.1f} s; the page has {len(page.encode()) / 1e6:.1f} MB", flush=True)
        start = time.perf_counter()
        count = sum(1 for run in plan.runs for _ in read_transcripts(plan.folder, run.key))
        print(f"reading all {count:,} replies: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
