"""The `sample` stage: the base model answers one shard of training problems, for all selected recipes."""

import json
from contextlib import AsyncExitStack

import zstandard

from hrbench.base.concurrency import for_each
from hrbench.base.problem import Problem
from hrbench.errors import HRBenchError, MachineError
from hrbench.jobs.graph import Job
from hrbench.jobs.receipts import write_receipt
from hrbench.stages.data import first_problems
from hrbench.stages.rollout.failures import Failures
from hrbench.stages.rollout.job_model import open_job_model
from hrbench.stages.rollout.progress import Progress
from hrbench.stages.train.inputs import TrainingInputs
from hrbench.stages.train.tasks import TASKS
from hrbench.store.checkpoint import Checkpoint
from hrbench.store.grades import open_grader
from hrbench.study.plan import Plan

REQUESTS_PER_EXAMPLE = 4
"""A lower bound on an example's concurrent requests, used to keep the engine's queue full."""


async def sample(plan: Plan, job: Job, workers: int) -> None:
    study = plan.study
    job.folder.mkdir(parents=True, exist_ok=True)
    async with AsyncExitStack() as stack:
        job_model = await stack.enter_async_context(open_job_model(plan, job))
        all_inputs = [TrainingInputs(plan, training, job_model.files, job) for training in job.trainings]
        untrained = [inputs for inputs in all_inputs if not Checkpoint.find(inputs.folder)]
        needed = {inputs.examples_key: inputs for inputs in untrained}
        names = {key: [each.training for each in untrained if each.examples_key == key] for key in needed}
        failures = Failures(plan, job, {inputs.training: inputs.problems for inputs in untrained}, "sample")
        graders, tasks, files = {}, {}, {}
        for key, inputs in needed.items():
            recipe = inputs.recipe
            if leak := _leak(inputs):
                for name in names[key]:
                    failures.fail(name, leak)
                continue
            if recipe.dataset not in graders:
                opening = open_grader(plan.store, study.datasets[recipe.dataset], workers)
                graders[recipe.dataset] = await stack.enter_async_context(opening)
            base = job_model.binding(recipe.rollouts.sampling)
            tasks[key] = TASKS[recipe.task](inputs, base, graders[recipe.dataset], **recipe.parameters)
            files[key] = stack.enter_context(
                zstandard.open(inputs.examples_file(job), "wt", encoding="utf-8")
            )
        work = [(key, problem) for key in tasks for problem in needed[key].problems[job.shard :: job.shards]]
        progress = stack.enter_context(
            Progress(f"{job.label}, training problems", len(work), job_model.engine.tally)
        )

        async def make_example(item: tuple[str, Problem]) -> None:
            key, problem = item
            try:
                if not failures.skips(names[key][0], problem.id):
                    example = await tasks[key].make_example(problem)
                    files[key].write(json.dumps(vars(example)) + "\n")
            except MachineError:
                raise
            except HRBenchError as error:
                for name in names[key]:
                    failures.add(name, problem.id, error)
            progress.advance()

        await for_each(work, make_example, max(1, study.engine.concurrency // REQUESTS_PER_EXAMPLE))
    write_receipt(job, failures.receipt({"requests": vars(job_model.engine.tally)}))


def _leak(inputs: TrainingInputs) -> str | None:
    def wording(problem: Problem) -> str:
        return "".join(problem.text.casefold().split())

    training = {wording(problem): problem for problem in inputs.problems}
    evaluated = {run.dataset for run in inputs.plan.study.runs}
    for data in inputs.job.needed("data"):
        for problem in first_problems(inputs.plan, data) if data.dataset in evaluated else ():
            if twin := training.get(wording(problem)):
                return (
                    f"the training problem {twin.id} of {inputs.recipe.dataset} is also the evaluation "
                    f"problem {problem.id} of {data.dataset}. Remove it from the training set."
                )
    return None
