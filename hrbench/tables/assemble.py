"""The `tables` stage: joins the evaluation jobs' rows, and describes what was planned."""

import json
from dataclasses import replace
from typing import Any

import pandas as pd

from hrbench.evaluate.stage import ROWS_FILE
from hrbench.study.jobs import Job, Jobs
from hrbench.study.plan import Plan
from hrbench.study.receipts import failures_of, read_receipt
from hrbench.study.runs import Run, Scope, distinct
from hrbench.study.study import Departure, Study
from hrbench.tables.description import (
    DatasetInfo,
    Description,
    MethodInfo,
    ModelInfo,
    RunInfo,
    TableInfo,
    write_description,
)
from hrbench.tables.problems import check_problems, write_problems_table
from hrbench.tables.runs import summarise, write_runs_table

WITHOUT_JUDGE = "Graded without the study's LLM judge, so a right answer in an unusual form counts as wrong."


def write_tables(jobs: Jobs) -> None:
    plan = jobs.plan
    rows: list[dict[str, Any]] = []
    for job in jobs.of("evaluate"):
        with (job.folder / ROWS_FILE).open(encoding="utf-8") as file:
            rows += map(json.loads, file)
    problems = check_problems(pd.DataFrame(rows))
    write_problems_table(problems, plan.folder / "problems.csv")
    write_runs_table(summarise(problems), plan.folder / "runs.csv")
    write_description(plan.folder, _with_outcomes(describe(plan), jobs))


def describe(plan: Plan) -> Description:
    """What is known before anything has run."""
    study, selection = plan.study, plan.selection
    return Description(
        study=study.id,
        about=study.about,
        command=tuple(selection.arguments(selectors=False)),
        selectors=selection.selectors,
        overrides=selection.overrides,
        average_over=study.average_over,
        runs=tuple(_run_info(plan, run) for run in plan.runs),
        models={
            id: ModelInfo(model.name, model.billion_parameters, study.replaced["models"].get(id))
            for id, model in study.models.items()
        },
        methods={id: _method_info(study, id) for id in study.methods},
        datasets={
            id: DatasetInfo(
                spec.name, spec.domain, spec.rows, spec.confidential, study.replaced["datasets"].get(id)
            )
            for id, spec in study.datasets.items()
        },
        tables={
            id: TableInfo(table.title, *(distinct(runs, axis) for axis in ("model", "method", "dataset")))
            for id, table in study.tables.items()
            if (runs := [run for run in study.runs if run in table.scope])
        },
        reference=study.reference,
        held_to_numbers=study.held_to_numbers,
    )


def _run_info(plan: Plan, run: Run) -> RunInfo:
    departures = [departure for departure in plan.study.departures if run in departure.scope]
    if (judge := plan.study.judge) and not judge.enabled and run.dataset in judge.datasets:
        departures.append(Departure(WITHOUT_JUDGE, Scope(), flag=True))
    return RunInfo(
        run.model,
        run.method,
        run.dataset,
        run.repeat,
        run.basis,
        plan.problem_count(run.dataset),
        notes=tuple(departure.text for departure in departures),
        flag=" ".join(departure.text for departure in departures if departure.flag) or None,
    )


def _method_info(study: Study, id: str) -> MethodInfo:
    method = study.methods[id]
    regime = study.recipes[method.recipes[-1]].algorithm if method.recipes else "training_free"
    return MethodInfo(method.name, method.family, regime, method.citation, method.fidelity, method.differs)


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

    runs = tuple(
        replace(
            info,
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


def _metrics(job: Job) -> list[dict[str, float]]:
    return list(read_receipt(job).facts.get("metrics", ()))
