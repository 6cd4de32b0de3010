"""Does one job, for either executor. A stage's libraries are imported only when it runs."""

import asyncio

from hrbench.jobs.graph import Job, Jobs
from hrbench.jobs.receipts import Receipt, write_receipt


def run_job(jobs: Jobs, job: Job, threads: int) -> None:
    plan = jobs.plan
    match job.stage:
        case "data":
            from hrbench.stages.data import prepare

            prepare(plan, job)
        case "sample":
            from hrbench.stages.train.sampling import sample

            asyncio.run(sample(plan, job, threads))
        case "train":
            from hrbench.stages.train.stage import train

            train(plan, job, threads)
        case "rollout":
            from hrbench.stages.rollout.stage import roll_out

            asyncio.run(roll_out(plan, job))
        case "evaluate":
            from hrbench.stages.evaluate.stage import evaluate

            asyncio.run(evaluate(plan, job, threads))
        case "tables":
            from hrbench.stages.tables.stage import write_tables

            write_tables(jobs)
            write_receipt(job, Receipt())
        case "report":
            from hrbench.report.writing import write_report

            write_report(plan.folder)
            write_receipt(job, Receipt())
