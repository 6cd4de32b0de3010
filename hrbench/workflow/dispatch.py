"""Does one job, for either executor."""

import asyncio
import importlib
from typing import Any

from hrbench.jobs.graph import Job, Jobs
from hrbench.jobs.receipts import Receipt, write_receipt

MODULES = {
    "data": "stages.data",
    "sample": "stages.train.sampling",
    "train": "stages.train.stage",
    "rollout": "stages.rollout.stage",
    "evaluate": "stages.evaluate.stage",
    "tables": "stages.tables.stage",
    "report": "report.writing",
}


def import_stage(stage: str) -> Any:
    """On demand, so that a job in a process of its own pays for no other's libraries."""
    return importlib.import_module(f"hrbench.{MODULES[stage]}")


def run_job(jobs: Jobs, job: Job, threads: int) -> None:
    plan, stage = jobs.plan, import_stage(job.stage)
    match job.stage:
        case "data":
            stage.prepare(plan, job)
        case "sample":
            asyncio.run(stage.sample(plan, job, threads))
        case "train":
            stage.train(plan, job, threads)
        case "rollout":
            asyncio.run(stage.roll_out(plan, job))
        case "evaluate":
            asyncio.run(stage.evaluate(plan, job, threads))
        case "tables":
            stage.write_tables(jobs)
            write_receipt(job, Receipt())
        case "report":
            stage.write_report(plan.folder, plan.study)
            write_receipt(job, Receipt())
