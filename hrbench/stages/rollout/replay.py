"""Finds out whether runs that never ran need nothing but the generations of others, as Spec can."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from hrbench.errors import HRBenchError, Refusal
from hrbench.jobs.graph import Job, Jobs
from hrbench.stages.data import first_problems
from hrbench.stages.rollout.local_model import open_job_model
from hrbench.stages.rollout.run_strategy import attempt
from hrbench.study.runs import Run


async def is_stored(jobs: Jobs, runs: Sequence[Run]) -> bool:
    """For runs of one model. It stops at the first request that the store lacks, and downloads no dataset."""
    plan, study, model = jobs.plan, jobs.plan.study, runs[0].model
    loaded = {job.dataset: _loaded_anywhere(jobs, job) for job in jobs.of("data")}
    used = any(jobs.settings.answered(run) for run in study.runs if run.model == model)
    if not used or any(study.methods[run.method].recipes for run in runs):
        return False
    job = next(job for job in jobs.of("rollout") if runs[0] in job.runs)
    try:
        async with open_job_model(plan, job, generating=False) as job_model:
            for run in runs:
                if not (data := loaded[run.dataset]):
                    return False
                method, prompts = study.method(model, run.method), study.prompts(model, run.method)
                bindings = dict.fromkeys(method.roles, job_model.binding(study.sampling(run), run.repeat))
                for problem in plan.problems(run, first_problems(plan, data)):
                    with suppress(Refusal):
                        await attempt(problem, method, prompts, bindings)
    except HRBenchError:
        return False
    return True


def _loaded_anywhere(jobs: Jobs, job: Job) -> Job | None:
    """A data job has the same name in every study and selection that asks the same problems."""
    output = jobs.plan.selection.output
    for depth in ("*", "*/*"):
        for receipt in output.glob(f"{depth}/work/data/{job.name}/{job.receipt.name}"):
            return replace(job, folder=receipt.parent)
    return None
