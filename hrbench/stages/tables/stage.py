"""The `tables` stage: joins the evaluation jobs' rows, and records how each run went."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import orjson
import pandas as pd

from hrbench.base.problem import read_problems
from hrbench.errors import InputError, some
from hrbench.jobs.graph import Job, Jobs
from hrbench.jobs.receipts import Receipt, read_receipt
from hrbench.results.columns import priced
from hrbench.results.problems import FAILURE_COLUMNS, RUN, check_problems
from hrbench.results.stopping import UNDER_WAY, read_stopping
from hrbench.results.study_json import ResultsDescription, RunInfo, check_format
from hrbench.results.transcripts import RunKey, run_file, write_asked
from hrbench.results.used_code import used_code
from hrbench.results.writing import STRATEGIES, Contents, write_results
from hrbench.stages.data import FILE_NAME as LOADED_PROBLEMS
from hrbench.stages.evaluate.stage import ROWS_FILE
from hrbench.stages.tables.describe_plan import describe
from hrbench.store.checkpoint import earned_nothing
from hrbench.study.runs import Run, distinct

UNREWARDED = "No rollout earned a reward in its GRPO training, so that stage taught it nothing."


def write_tables(jobs: Jobs) -> None:
    check_format(jobs.plan.folder)
    if undone := [job.name for job in jobs.of() if not job.receipt.exists()]:
        raise InputError(
            f"the job {undone[0]} has not run, or the manifests, the code or the GPUs changed since. "
            "Run the workflow again."
        )
    write_results(jobs.plan.folder, partial(compose, jobs, jobs.of("evaluate"), ()))


def compose(jobs: Jobs, graded: Sequence[Job], written: Sequence[Job], draft: Path) -> Contents:
    """The results of the `graded` jobs alone. The folder has the transcripts of those that were `written`."""
    plan, grader = jobs.plan, {run: job for job in graded for run in job.runs}
    datasets = distinct(plan.runs, "dataset")
    runs = sorted(filter(grader.__contains__, plan.runs), key=lambda run: datasets.index(run.dataset))
    rows: dict[RunKey, list[dict[str, Any]]] = defaultdict(list)
    for job in graded:
        with (job.folder / ROWS_FILE).open("rb") as file:
            for row in map(orjson.loads, file):
                rows[itemgetter(*RUN)(row)].append(priced(row, plan.study.models[row["model"]].price))
    problems = check_problems(pd.DataFrame([row for run in runs for row in rows.pop(run.key, ())]))
    with_rows = set(problems[RUN].drop_duplicates().itertuples(False, None))

    for dataset, data in {job.dataset: job.data(job.dataset) for job in graded}.items():
        asked = set(problems["problem_id"][problems["dataset"] == dataset])
        loaded = read_problems(data.folder / LOADED_PROBLEMS)
        write_asked(draft, dataset, (problem for problem in loaded if problem.id in asked))
    for run in (run for run in runs if run.key in with_rows and grader[run] not in written):
        # The shards stay compressed, so no reply is read.
        with run_file(draft, run.key).open("wb") as whole:
            for rollout in _shards(grader[run], run):
                whole.write(run_file(rollout.folder, run.key).read_bytes())
    (draft / STRATEGIES).mkdir()
    methods = [plan.study.method(run.model, run.method) for run in plan.runs]
    files = {file.name: file.text for method in methods for file in method.sources}
    for name, text in used_code({method.code for method in methods}, files).items():
        (draft / STRATEGIES / name).write_text(text, encoding="utf-8")

    receipt = cache(read_receipt)
    failed = [
        [*run.key, id, failure["cause"], failure["refused"]]
        for run in runs
        for id, failure in sorted(receipt(grader[run]).failed_problems.get(str(run), {}).items())
    ]
    stopping = read_stopping(plan.folder / UNDER_WAY) if plan.draws else None
    description = replace(_with_outcomes(describe(plan), jobs, grader, receipt), stopping=stopping)
    kept = [run_file(plan.folder, run.key) for job in written for run in job.runs]
    return Contents(description, problems, pd.DataFrame(failed, columns=FAILURE_COLUMNS), kept)


def _with_outcomes(
    description: ResultsDescription, jobs: Jobs, grader: Mapping[Run, Job], receipt: Callable[[Job], Receipt]
) -> ResultsDescription:
    plan = jobs.plan
    data = {job.dataset: receipt(job).facts for job in jobs.of("data")}
    finished = [job for job in jobs.of("rollout", "evaluate") if job.receipt.exists()]
    faults = {run: fault for job in finished for run, fault in receipt(job).faults.items()}

    def with_outcome(run: Run, info: RunInfo) -> RunInfo:
        info = replace(info, problems=len(plan.places(run, data[run.dataset]["problems"])))
        if run not in grader:
            return info
        graded, facts = receipt(grader[run]), [receipt(job).facts for job in _shards(grader[run], run)]
        shards = [shard["origins"][str(run)] for shard in facts if str(run) in shard["origins"]]
        machines = {json.dumps(place): place for shard in shards for place in shard["environments"]}
        judge, flags = plan.study.judge_of(run.dataset), list(_training_flags(jobs, run))
        return replace(
            info,
            notes=(*info.notes, *flags),
            flag=" ".join(filter(None, [info.flag, *flags])) or None,
            failure=graded.failures.get(str(run)),
            fault=faults.get(str(run)),
            failed_problems=tuple(sorted(graded.failed_problems.get(str(run), ()))),
            provenance={
                "manifests": jobs.records.of(run).digest,
                "dataset": data[run.dataset]["digest"],
                "weights": facts[0]["weights"].get(str(run)),
                "served_by": sorted({name for shard in shards for name in shard["served_by"]}),
                "providers": sorted({name for shard in shards for name in shard["providers"]}),
                "judge": judge.model.hosted.stored_as if judge and judge.model.hosted else None,
                "judged_by": graded.facts["judged_by"],
                "judge_providers": graded.facts["judge_providers"],
                "environments": list(machines.values()),
            },
        )

    datasets = {
        id: replace(info, size=data[id]["problems"]) if id in data else info
        for id, info in description.datasets.items()
    }
    trained = [job for job in jobs.of("train") if job.receipt.exists() and _metrics(job)]
    return replace(
        description,
        runs=tuple(map(with_outcome, plan.runs, description.runs)),
        datasets=datasets,
        training={f"{job.model}/{job.trainings[0].recipe}": _metrics(job) for job in trained},
    )


def _shards(grader: Job, run: Run) -> list[Job]:
    return [job for job in grader.needed("rollout") if run in job.answers]


def _training_flags(jobs: Jobs, run: Run) -> Iterator[str]:
    for job in jobs.of("train"):
        if (job.model, job.trainings[0].method) == (run.model, run.method):
            if earned_nothing(_metrics(job)):
                yield UNREWARDED
            if failed := read_receipt(job).facts.get("left_out"):
                yield f"{job.trainings[0].recipe} was trained without problems that failed: {some(failed)}."


def _metrics(job: Job) -> list[dict[str, float]]:
    return list(read_receipt(job).facts.get("metrics", ()))
