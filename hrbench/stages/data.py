"""The `data` stage, and the seeded order in which later stages take its problems."""

from hrbench.base.digests import digest
from hrbench.base.problem import Problem, problems_digest, read_problems, write_problems
from hrbench.jobs.graph import Job
from hrbench.jobs.receipts import Receipt, write_receipt
from hrbench.study.plan import Plan

FILE_NAME = "problems.jsonl"


def prepare(plan: Plan, job: Job) -> None:
    # It brings pandas, which no other user of this module needs.
    from hrbench.data.loading import load_problems

    problems = load_problems(plan.study.datasets[job.dataset])
    write_problems(job.folder / FILE_NAME, problems)
    write_receipt(job, Receipt(facts={"problems": len(problems), "digest": problems_digest(problems)}))


def first_problems(plan: Plan, job: Job, limit: int | None = None) -> list[Problem]:
    """A larger limit begins with the problems of a smaller one."""
    problems = read_problems(job.folder / FILE_NAME)
    return sorted(problems, key=lambda problem: digest([plan.study.seed, problem.id]))[:limit]
