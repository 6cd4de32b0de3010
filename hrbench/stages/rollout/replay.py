"""Runs strategies on the store alone, with no engine and no download of a dataset."""

from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from hrbench.base.call import Call
from hrbench.base.problem import Problem, seeded_order
from hrbench.data.sources import copy_at_hand
from hrbench.engines.request import Engine, Generation, Request
from hrbench.errors import HRBenchError, InputError
from hrbench.jobs.graph import Jobs
from hrbench.results.transcripts import Transcript
from hrbench.stages.rollout.job_model import JobModel, bind_roles, open_job_model
from hrbench.stages.rollout.provenance import with_weights
from hrbench.stages.rollout.run_strategy import attempt
from hrbench.store.generations import NotStored
from hrbench.study.plan import Plan
from hrbench.study.runs import Run


@dataclass
class Replay:
    """What a strategy does on one problem. It is the strategy's engine, so that it sees each request."""

    engine: Engine = field(compare=False)
    calls: list[Call] = field(default_factory=list)
    lacking: set[str] = field(default_factory=set)
    """The keys of the requests that the store does not have."""
    answer: tuple[str, str] | None = None
    """The decision and the graded text, unless the strategy failed."""

    async def generate(self, request: Request) -> Generation:
        try:
            return await self.engine.generate(request)
        except NotStored:
            self.lacking.add(request.key)
            raise

    def agrees_with(self, then: Transcript) -> bool | None:
        """True if the replay matches a transcript. None if the store lacks the transcript's replies."""
        texts = {call.key: call.text for call in then.calls}
        if self.lacking & texts.keys() or any(
            texts.get(call.key, call.text) != call.text for call in self.calls
        ):
            return None
        calls, earlier = ({(call.key, call.purpose) for call in each.calls} for each in (self, then))
        return (self.answer, calls) == ((then.decision, then.text), earlier)


class Replayer:
    """Replays the runs of one model. It reads the model's files and each dataset once."""

    def __init__(self, plan: Plan, model: JobModel) -> None:
        self._plan, self._model = plan, model
        self.problems = cache(self._problems_at_hand)

    async def replay(self, run: Run, problem: Problem, weights: Mapping[str, Any]) -> Replay:
        """Replays one problem. `weights` are those of its provenance, so no checkpoint is needed."""
        study, found = self._plan.study, Replay(self._model.engine)
        method, prompts = study.method(run.model, run.method), study.prompts(run.model, run.method)
        roles = bind_roles(self._model, run, found, {})
        roles |= {role: with_weights(roles[role], **own) for role, own in weights.items()}
        with suppress(HRBenchError):
            answer = (await attempt(problem, method, prompts, roles, found.calls)).answer
            found.answer = answer.decision, answer.reply.text
        return found

    async def answers_alike(
        self, run: Run, earlier: Iterable[Transcript], weights: Mapping[str, Any]
    ) -> bool | None:
        """Whether a run still gives its earlier answers. None if the store cannot tell, or if they vary."""
        transcripts = {each.problem_id: each for each in earlier}
        problems = [problem for problem in self.problems(run.dataset) if problem.id in transcripts]
        first = {problem.id: await self.replay(run, problem, weights) for problem in problems}
        agreeing = {replay.agrees_with(transcripts[id]) for id, replay in first.items()}
        if False not in agreeing:
            return agreeing == {True} or None
        second = {problem.id: await self.replay(run, problem, weights) for problem in problems}
        return False if first == second else None

    def _problems_at_hand(self, dataset: str) -> list[Problem]:
        from hrbench.data.loading import load_problems  # It brings pandas.

        if not (path := copy_at_hand(spec := self._plan.study.datasets[dataset])):
            raise InputError(f"dataset {dataset}: it is not on this machine.")
        return seeded_order(load_problems(replace(spec, path=path)), self._plan.study.seed)


@asynccontextmanager
async def open_replayer(jobs: Jobs, model: str) -> AsyncIterator[Replayer]:
    if not any(jobs.plan.store.root.glob("generations/*")):
        raise InputError(f"{jobs.plan.store.root}: has no generations.")
    job = next(job for job in jobs.of("rollout") if job.model == model)
    async with open_job_model(jobs.plan, job, generating=False) as job_model:
        yield Replayer(jobs.plan, job_model)


async def is_stored(jobs: Jobs, runs: Sequence[Run]) -> bool | None:
    """Whether the store has all that some runs of one model ask for. None if they cannot be replayed."""
    if any(jobs.plan.study.trainings(run.method) for run in runs):
        return None
    with suppress(HRBenchError):
        async with open_replayer(jobs, runs[0].model) as replayer:
            for run in runs:
                for problem in jobs.plan.problems(run, replayer.problems(run.dataset)):
                    if (await replayer.replay(run, problem, {})).lacking:
                        return False
        return True
    return None
