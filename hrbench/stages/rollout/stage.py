"""A rollout job: one set of weights answers one shard of problems, for all its runs at once."""

import logging
from contextlib import ExitStack
from dataclasses import asdict

from hrbench.base.concurrency import for_each
from hrbench.base.problem import Problem
from hrbench.errors import HRBenchError, RunError
from hrbench.jobs.graph import Job, Training
from hrbench.jobs.receipts import Receipt, failures_of, read_receipt, write_receipt
from hrbench.models.chat import ChatBinding
from hrbench.models.handle import Binding
from hrbench.results.answers import AnswerRow, answers_file, create_answer_file
from hrbench.stages.data import first_problems
from hrbench.stages.rollout.hosted_model import HostedModel
from hrbench.stages.rollout.ledger_writer import LedgerWriter
from hrbench.stages.rollout.local_model import LocalModel, open_job_model
from hrbench.stages.rollout.progress import Progress
from hrbench.stages.rollout.provenance import environment
from hrbench.stages.rollout.run_strategy import Attempt, attempt
from hrbench.store.checkpoint import Checkpoint
from hrbench.store.generations import NotStored
from hrbench.study.plan import Plan
from hrbench.study.runs import Run, distinct

log = logging.getLogger(__name__)

ANSWERS_PER_SLOT = 4
"""Answers in progress for each request that the engine takes, since many wait for the same generation."""


async def roll_out(plan: Plan, job: Job) -> None:
    study = plan.study
    checkpoints, failures = _inheritance(plan, job)
    runs = [run for run in job.runs if str(run) not in failures]
    problems = {
        dataset: first_problems(plan, job.data(dataset), plan.selection.limit)[job.shard :: job.shards]
        for dataset in distinct(job.runs, "dataset")
    }
    job.folder.mkdir(parents=True, exist_ok=True)
    machine = environment()
    ledger_writer = LedgerWriter(plan, job, machine)
    async with open_job_model(
        plan, job, checkpoints.get(job.trainings[0]) if job.trainings else None
    ) as job_model:
        bindings = {run: _bindings(job_model, run, checkpoints) for run in runs}
        prompts = {method: study.prompts(job.model, method) for method in distinct(runs, "method")}
        with ExitStack() as stack:
            total = sum(len(problems[run.dataset]) for run in runs)
            progress = stack.enter_context(Progress(job.label, total, job_model.engine.tally))
            files = {
                dataset: stack.enter_context(create_answer_file(answers_file(job.folder, dataset)))
                for dataset in problems
            }

            async def answer(item: tuple[Run, Problem]) -> None:
                run, problem = item
                try:
                    if str(run) not in failures:
                        result = await attempt(
                            problem, study.method(run.model, run.method), prompts[run.method], bindings[run]
                        )
                        if run in job.answers:
                            files[run.dataset].write(_row(run, problem, result).line())
                            ledger_writer.add(run, result, len(problems[run.dataset]))
                except RunError as error:
                    left_to_next_job = isinstance(error, NotStored) and run not in job.answers
                    if not left_to_next_job and str(run) not in failures:
                        failures[str(run)] = f"problem {problem.id}: {error}"
                        log.error("%s failed: %s", run, failures[str(run)])
                progress.advance()

            work = ((run, problem) for run in runs for problem in problems[run.dataset])
            slots = (study.models[job.model].hosted or study.engine).concurrency
            await for_each(work, answer, ANSWERS_PER_SLOT * slots)
    weights = {
        str(run): {role: asdict(bound.source) for role, bound in bindings[run].items()} for run in runs
    }
    facts = {"requests": asdict(job_model.engine.tally), "weights": weights, "environment": machine}
    write_receipt(job, Receipt(failures, facts))


def _inheritance(plan: Plan, job: Job) -> tuple[dict[Training, Checkpoint], dict[str, str]]:
    """The checkpoints that earlier jobs made, and the runs that have already failed in one."""
    earlier = failures_of(job.needed("rollout"))
    failures = {str(run): earlier[str(run)] for run in job.runs if str(run) in earlier}
    checkpoints = {}
    for trainer in job.needed("train"):
        receipt, training = read_receipt(trainer), trainer.trainings[0]
        if receipt.failures:
            cause = f"training {training.recipe} failed: {receipt.failures[training.recipe]}"
            failures |= {str(run): cause for run in job.runs if run.method == training.method}
        elif found := Checkpoint.find(plan.store.checkpoint(receipt.facts["checkpoint"])):
            checkpoints[training] = found
        else:
            raise HRBenchError(
                f"the store has lost the checkpoint of {training.recipe}. "
                f"Delete {trainer.folder} to train again."
            )
    return checkpoints, failures


def _bindings(
    job_model: LocalModel | HostedModel, run: Run, checkpoints: dict[Training, Checkpoint]
) -> dict[str, Binding | ChatBinding]:
    return {
        role: job_model.binding(
            job_model.study.sampling(run),
            run.repeat,
            checkpoints.get(Training(run.model, run.method, weights)),
        )
        for role, weights in job_model.study.method(run.model, run.method).roles.items()
    }


def _row(run: Run, problem: Problem, result: Attempt) -> AnswerRow:
    reply = result.answer.reply
    return AnswerRow(
        run.model,
        run.method,
        run.dataset,
        run.repeat,
        problem.id,
        result.answer.decision,
        reply.cut_off,
        result.tokens_by_purpose,
        sorted(call.key for call in result.calls),
        reply.text,
        reply.answer,
    )
