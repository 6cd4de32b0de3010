"""A rollout job: one set of weights answers one shard of problems, for all its runs at once."""

from contextlib import ExitStack
from dataclasses import asdict

from hrbench.base.concurrency import for_each
from hrbench.base.problem import Problem
from hrbench.errors import HRBenchError, MachineError
from hrbench.jobs.graph import Job, Training
from hrbench.jobs.receipts import read_receipt, write_receipt
from hrbench.results.transcripts import Transcript, TranscriptWriter
from hrbench.stages.data import selected_problems
from hrbench.stages.rollout.failures import Failures
from hrbench.stages.rollout.job_model import bind_roles, open_job_model
from hrbench.stages.rollout.ledger_writer import LedgerWriter
from hrbench.stages.rollout.progress import Progress
from hrbench.stages.rollout.provenance import ProvenanceEngine, describe_provenance, describe_weights
from hrbench.stages.rollout.run_strategy import Attempt, attempt
from hrbench.store.checkpoint import Checkpoint
from hrbench.store.generations import NotStored
from hrbench.study.plan import Plan
from hrbench.study.runs import Run, distinct

ANSWERS_PER_SLOT = 4
"""Answers in progress for each request that the engine takes, since many wait for the same generation."""


async def roll_out(plan: Plan, job: Job) -> None:
    study, selected = plan.study, selected_problems(plan, job)
    problems = {run: each[job.shard :: job.shards] for run, each in selected.items()}
    failures = Failures(plan, job, selected)
    checkpoints = _checkpoints(plan, job, failures)
    runs = [run for run in job.runs if run not in failures.runs]
    job.folder.mkdir(parents=True, exist_ok=True)
    async with open_job_model(
        plan, job, checkpoints.get(job.trainings[0]) if job.trainings else None
    ) as job_model:
        engines = {run: ProvenanceEngine(job_model.engine) for run in runs}
        bindings = {run: bind_roles(job_model, run, engines[run], checkpoints) for run in runs}
        prompts = {method: study.prompts(job.model, method) for method in distinct(runs, "method")}
        with ExitStack() as stack:
            total = sum(len(problems[run]) for run in runs)
            progress = stack.enter_context(Progress(job.label, total, job_model.engine.tally))
            ledger_writer = LedgerWriter(plan, job, failures, progress)
            transcripts = stack.enter_context(TranscriptWriter(job.folder, (run.key for run in job.answers)))

            async def answer(item: tuple[Run, Problem]) -> None:
                run, problem = item
                calls = []
                try:
                    if not failures.skips(run, problem.id):
                        result = await attempt(
                            problem, study.method(run.model, run.method), prompts[run.method], bindings[run]
                        )
                        calls = result.calls
                        if run in job.answers:
                            transcripts.add(_transcript(run, problem, result))
                except MachineError:
                    raise
                except HRBenchError as error:
                    left_to_next_job = isinstance(error, NotStored) and run not in job.answers
                    if not left_to_next_job:
                        failures.add(run, problem.id, error)
                await ledger_writer.add(run, calls, len(problems[run]))
                progress.advance()

            work = ((run, problem) for run in runs for problem in problems[run])
            slots = (study.models[job.model].hosted or study.engine).concurrency
            await for_each(work, answer, ANSWERS_PER_SLOT * slots)
    facts = {
        "requests": asdict(job_model.engine.tally),
        "weights": {
            str(run): {role: describe_weights(bound) for role, bound in bindings[run].items()} for run in runs
        },
        "origins": describe_provenance(plan, engines),
    }
    write_receipt(job, failures.receipt(facts))


def _checkpoints(plan: Plan, job: Job, failures: Failures[Run]) -> dict[Training, Checkpoint]:
    """The checkpoints that earlier jobs made. A failed training fails its method's runs too."""
    checkpoints = {}
    for trainer in job.needed("train"):
        receipt, training = read_receipt(trainer), trainer.trainings[0]
        if receipt.failures:
            cause = f"training {training.recipe} failed: {receipt.failures[training.recipe]}"
            failures.runs |= {run: cause for run in job.runs if run.method == training.method}
        elif found := Checkpoint.find(plan.store.checkpoint(receipt.facts["checkpoint"])):
            checkpoints[training] = found
        else:
            raise HRBenchError(
                f"the store has lost the checkpoint of {training.recipe}. "
                f"Delete {trainer.folder} to train again."
            )
    return checkpoints


def _transcript(run: Run, problem: Problem, result: Attempt) -> Transcript:
    reply = result.answer.reply
    return Transcript(
        *run.key, problem.id, result.answer.decision, reply.cut_off, reply.text, reply.answer, result.calls
    )
