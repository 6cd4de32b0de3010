"""The `data` stage, and the seeded order in which later stages take its problems."""

from hrbench.base.problem import Problem, problems_digest, read_problems, seeded_order, write_problems
from hrbench.errors import InputError
from hrbench.jobs.fingerprints import content_digest
from hrbench.jobs.graph import Job
from hrbench.jobs.receipts import Receipt, read_receipt, write_receipt
from hrbench.jobs.run_records import RunRecords
from hrbench.study.plan import Plan
from hrbench.study.runs import Run, distinct

FILE_NAME = "problems.jsonl"


def prepare(plan: Plan, job: Job) -> None:
    # The loader imports pandas, which no other user of this module needs.
    from hrbench.data.loading import load_problems

    spec = plan.study.datasets[job.dataset]
    problems = load_problems(spec)
    # Otherwise these problems would be kept under the name of the earlier content.
    if spec.path and content_digest(spec) != RunRecords(plan).files(spec):
        raise InputError(f"{spec.path}: changed after the workflow started. Run it again.")
    write_problems(job.folder / FILE_NAME, problems)
    write_receipt(job, Receipt(facts={"problems": len(problems), "digest": problems_digest(problems)}))


def first_problems(plan: Plan, job: Job, limit: int | None = None) -> list[Problem]:
    """The first `limit` problems in seeded order, so a larger limit extends a smaller one."""
    return seeded_order(read_problems(job.folder / FILE_NAME), plan.study.seed)[:limit]


def selected_problems(plan: Plan, job: Job) -> dict[Run, list[Problem]]:
    """The problems of each of a job's runs, over all shards."""
    ordered = {id: first_problems(plan, job.data(id)) for id in distinct(job.runs, "dataset")}
    return {run: plan.problems(run, ordered[run.dataset]) for run in job.runs}


def dataset_size(job: Job, dataset: str) -> int:
    return int(read_receipt(job.data(dataset)).facts["problems"])
