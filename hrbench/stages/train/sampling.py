"""The `sample` stage: the base model answers one shard of training problems, for all selected recipes."""

import json
import logging
from contextlib import AsyncExitStack

import zstandard

from hrbench.base.concurrency import for_each
from hrbench.base.problem import Problem
from hrbench.errors import RunError
from hrbench.jobs.graph import Job
from hrbench.jobs.receipts import Receipt, write_receipt
from hrbench.stages.data import first_problems
from hrbench.stages.rollout.local_model import open_workbench
from hrbench.stages.rollout.progress import Progress
from hrbench.stages.train.examples import lessons_file
from hrbench.stages.train.inputs import Course
from hrbench.stages.train.task_context import Classroom
from hrbench.stages.train.tasks import TASKS
from hrbench.store.checkpoint import Checkpoint
from hrbench.store.grades import open_grader
from hrbench.study.plan import Plan

log = logging.getLogger(__name__)

REQUESTS_PER_LESSON = 4
"""Fewer than any lesson asks for at once, so that the engine's queue never runs dry."""


async def sample(plan: Plan, job: Job, workers: int) -> None:
    study = plan.study
    failures: dict[str, str] = {}
    job.folder.mkdir(parents=True, exist_ok=True)
    async with AsyncExitStack() as stack:
        bench = await stack.enter_async_context(open_workbench(plan, job))
        courses = [Course(plan, training, bench.files, job) for training in job.trainings]
        untrained = [course for course in courses if not Checkpoint.find(course.folder)]
        needed = {course.lessons_key: course for course in untrained}
        graders, tasks, files = {}, {}, {}
        for key, course in needed.items():
            recipe = course.recipe
            if leak := _leak(course):
                failures[key] = leak
                continue
            if recipe.dataset not in graders:
                opening = open_grader(plan.store, study.datasets[recipe.dataset], workers)
                graders[recipe.dataset] = await stack.enter_async_context(opening)
            room = Classroom(course, bench.binding(recipe.rollouts.sampling), graders[recipe.dataset])
            tasks[key] = TASKS[recipe.task](room, **recipe.parameters)
            files[key] = stack.enter_context(
                zstandard.open(lessons_file(job.folder, key), "wt", encoding="utf-8")
            )
        work = [(key, problem) for key in tasks for problem in needed[key].problems[job.shard :: job.shards]]
        progress = stack.enter_context(
            Progress(f"{job.label}, training problems", len(work), bench.engine.tally)
        )

        async def teach(item: tuple[str, Problem]) -> None:
            key, problem = item
            try:
                if key not in failures:
                    lesson = await tasks[key].teach(problem)
                    files[key].write(json.dumps(vars(lesson)) + "\n")
            except RunError as error:
                if key not in failures:
                    failures[key] = f"problem {problem.id}: {error}"
                    log.error("sampling for %s failed: %s", needed[key].recipe.id, failures[key])
            progress.advance()

        await for_each(work, teach, max(1, study.engine.concurrency // REQUESTS_PER_LESSON))
    write_receipt(job, Receipt(failures, {"requests": vars(bench.engine.tally)}))


def _leak(course: Course) -> str | None:
    def wording(problem: Problem) -> str:
        return "".join(problem.text.casefold().split())

    training = {wording(problem): problem for problem in course.problems}
    evaluated = {run.dataset for run in course.plan.study.runs}
    for data in course.job.needed("data"):
        for problem in first_problems(course.plan, data) if data.dataset in evaluated else ():
            if twin := training.get(wording(problem)):
                return (
                    f"the training problem {twin.id} of {course.recipe.dataset} is also the evaluation "
                    f"problem {problem.id} of {data.dataset}. Remove it from the training set."
                )
    return None
