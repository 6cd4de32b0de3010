"""The `tables` stage: joins the evaluation jobs' rows, and records how each run went."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import orjson
import pandas as pd

from hrbench.errors import InputError
from hrbench.jobs.graph import Job, Jobs
from hrbench.jobs.receipts import failures_of, read_receipt
from hrbench.results.problems import check_problems, write_problems_table
from hrbench.results.runs import summarise, write_runs_table
from hrbench.results.study_json import Description, RunInfo, check_format, write_description
from hrbench.stages.evaluate.stage import ROWS_FILE
from hrbench.stages.tables.describe_plan import describe
from hrbench.stages.train.rewards import earned_nothing
from hrbench.study.runs import Run

UNREWARDED = "No rollout earned a reward in its GRPO training, so that stage taught it nothing."


def write_tables(jobs: Jobs) -> None:
    plan = jobs.plan
    check_format(plan.folder)
    if undone := [job.name for job in jobs.of() if not job.receipt.exists()]:
        raise InputError(
            f"the job {undone[0]} has not run, or the manifests, the code or the GPUs changed since. "
            "Run the workflow again."
        )
    problems = check_problems(pd.DataFrame(_graded_rows(jobs)))
    write_problems_table(problems, plan.folder / "problems.csv")
    write_runs_table(summarise(problems), plan.folder / "runs.csv")
    write_description(plan.folder, _with_outcomes(describe(plan), jobs))


def _graded_rows(jobs: Jobs) -> Iterator[dict[str, Any]]:
    for job in jobs.of("evaluate"):
        with (job.folder / ROWS_FILE).open("rb") as file:
            yield from map(orjson.loads, file)


def _with_outcomes(description: Description, jobs: Jobs) -> Description:
    plan = jobs.plan
    failures = failures_of(jobs.of("evaluate"))
    data = {job.dataset: read_receipt(job).facts for job in jobs.of("data")}
    rollouts = {job: read_receipt(job).facts for job in jobs.of("rollout")}

    def provenance(run: Run) -> dict[str, Any]:
        facts = [facts for job, facts in rollouts.items() if run in job.answers]
        # Shards may have run on different machines, and this one may only have replayed them.
        entries = plan.store.ledger.entries(jobs.run_digest(run))
        places = [entry.environment for entry in entries] or [shard["environment"] for shard in facts]
        machines = {json.dumps(place): place for place in places}
        judge = plan.study.judge_of(run.dataset)
        return {
            "manifests": jobs.run_digest(run),
            "dataset": data[run.dataset]["digest"],
            "weights": facts[0]["weights"].get(str(run)),
            "judge": judge.model.hosted.stored_as if judge and judge.model.hosted else None,
            "environments": list(machines.values()),
        }

    unrewarded = {
        (job.model, job.trainings[0].method) for job in jobs.of("train") if earned_nothing(_metrics(job))
    }
    runs = tuple(
        replace(
            _flagged(info, UNREWARDED) if (run.model, run.method) in unrewarded else info,
            problems=min(
                data[run.dataset]["problems"], plan.selection.limit or data[run.dataset]["problems"]
            ),
            failure=failures.get(str(run)),
            provenance=provenance(run),
        )
        for run, info in zip(plan.runs, description.runs, strict=True)
    )
    datasets = {
        id: replace(info, size=data[id]["problems"]) if id in data else info
        for id, info in description.datasets.items()
    }
    training = {f"{job.model}/{job.trainings[0].recipe}": _metrics(job) for job in jobs.of("train")}
    return replace(
        description, runs=runs, datasets=datasets, training={k: v for k, v in training.items() if v}
    )


def _flagged(info: RunInfo, text: str) -> RunInfo:
    return replace(info, notes=(*info.notes, text), flag=f"{info.flag or ''} {text}".strip())


def _metrics(job: Job) -> list[dict[str, float]]:
    return list(read_receipt(job).facts.get("metrics", ()))
