"""Runs strategies on the store alone, with no engine and no download of a dataset."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from hrbench.base.problem import Problem
from hrbench.data.sources import copy_at_hand
from hrbench.engines.request import Engine, Generation, Request, Source
from hrbench.errors import HRBenchError, InputError, Refusal
from hrbench.jobs.graph import Jobs
from hrbench.models.reply import Call
from hrbench.results.transcripts import Transcript
from hrbench.stages.rollout.local_model import bind_roles, open_job_model
from hrbench.stages.rollout.run_strategy import attempt
from hrbench.store.generations import NotStored
from hrbench.study.plan import Plan, seeded_order
from hrbench.study.runs import Run, distinct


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
        """None if the store does not have the replies that the transcript was made of."""
        texts = {call.key: call.text for call in then.calls}
        if self.lacking & texts.keys() or any(
            texts.get(call.key, call.text) != call.text for call in self.calls
        ):
            return None
        calls, earlier = ({(call.key, call.purpose) for call in each.calls} for each in (self, then))
        return (self.answer, calls) == ((then.decision, then.text), earlier)


async def is_stored(jobs: Jobs, runs: Sequence[Run]) -> bool:
    """Whether runs of one model need only the generations of other runs, as speculation can."""
    plan, study = jobs.plan, jobs.plan.study
    if not any(plan.store.root.glob("generations/*")) or any(study.trainings(run.method) for run in runs):
        return False
    with suppress(HRBenchError):
        ordered = {id: _problems_at_hand(plan, id) for id in distinct(runs, "dataset")}
        async with open_job_model(plan, jobs.answering(runs[0]), generating=False) as model:
            for run in runs:
                method, prompts = study.method(run.model, run.method), study.prompts(run.model, run.method)
                roles = bind_roles(model, run, model.engine, {})
                for problem in plan.problems(run, ordered[run.dataset]):
                    with suppress(Refusal):
                        await attempt(problem, method, prompts, roles)
        return True
    return False


async def answers_alike(
    jobs: Jobs, run: Run, transcripts: Mapping[str, Transcript], weights: Mapping[str, Any]
) -> bool | None:
    """Whether a strategy still gives these answers. None if the store cannot tell, or if they vary by chance.

    `weights` has the source that each role had, so no checkpoint has to be found.
    """
    plan, study = jobs.plan, jobs.plan.study
    if not (plan.store.root.exists() and transcripts):
        return None
    with suppress(HRBenchError, KeyError, TypeError):  # The last two are for damaged `weights`.
        problems = [each for each in _problems_at_hand(plan, run.dataset) if each.id in transcripts]
        async with open_job_model(plan, jobs.answering(run), generating=False) as model:
            method, prompts = study.method(run.model, run.method), study.prompts(run.model, run.method)

            async def replay(problem: Problem) -> Replay:
                found = Replay(model.engine)
                roles = {
                    role: replace(binding, source=Source(**weights[role]))
                    for role, binding in bind_roles(model, run, found, {}).items()
                }
                with suppress(HRBenchError):
                    answer = (await attempt(problem, method, prompts, roles, found.calls)).answer
                    found.answer = answer.decision, answer.reply.text
                return found

            first = [await replay(problem) for problem in problems]
            agreeing = {
                each.agrees_with(transcripts[problem.id])
                for each, problem in zip(first, problems, strict=True)
            }
            if False in agreeing:
                return False if first == [await replay(problem) for problem in problems] else None
            return agreeing == {True} or None
    return None


def _problems_at_hand(plan: Plan, dataset: str) -> list[Problem]:
    from hrbench.data.loading import load_problems  # It brings pandas.

    if not (path := copy_at_hand(spec := plan.study.datasets[dataset])):
        raise InputError(f"dataset {dataset}: it is not on this machine.")
    return seeded_order(load_problems(replace(spec, path=path)), plan.study.seed)
