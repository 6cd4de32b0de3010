"""The LLM judge: a second opinion on an answer that the rules did not accept."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from hrbench.base.problem import Problem
from hrbench.domains.rules import domain_of
from hrbench.engines.request import Engine, Generation, Request, Sampling
from hrbench.errors import RunError
from hrbench.graders.grade import Grade, Output, Reason
from hrbench.graders.spec import GradingSpec
from hrbench.models.chat import chat_request
from hrbench.models.modes import Mode
from hrbench.models.prompts import Question
from hrbench.stages.rollout.job_model import open_stored_host
from hrbench.stages.rollout.provenance import ProvenanceEngine
from hrbench.strategies.json_replies import first_object
from hrbench.study.judge_spec import JudgeSpec
from hrbench.study.plan import Plan

ATTEMPTS = 3


@dataclass(frozen=True)
class Judge:
    spec: JudgeSpec
    engine: ProvenanceEngine

    async def review(self, problem: Problem, output: Output, grading: GradingSpec, grade: Grade) -> Grade:
        """Asks the judge about a rejected answer, if its domain allows that."""
        response = output.whole if grading.text == "whole" else output.answer
        asked = domain_of(problem.domain).is_judged(grade.extracted)
        if grade.correct or not (problem.gold and asked and response.strip()):
            return grade
        if _verdict(await self.engine.generate(self._request(problem, response))):
            return replace(grade, correct=True, reason=Reason.CORRECT.value)
        return grade

    def _request(self, problem: Problem, response: str) -> Request:
        spec, limit = self.spec, self.spec.characters.get
        prompt = spec.prompt.given(
            reference=_reference(problem)[: limit("reference")], response=response[: limit("response")]
        )
        messages = prompt.messages(Question(problem.text[: limit("problem")], problem.domain))
        sampling = Sampling(**{**spec.model.sampling, "max_tokens": spec.max_tokens})
        return chat_request(spec.model, messages, Mode.NO_THINK, sampling)


@asynccontextmanager
async def open_judge(plan: Plan, dataset: str) -> AsyncIterator[Judge | None]:
    if spec := plan.study.judge_of(dataset):
        async with open_stored_host(plan, spec.model, _VerdictsOnly) as engine:
            yield Judge(spec, ProvenanceEngine(engine))
    else:
        yield None


@dataclass(frozen=True)
class _VerdictsOnly:
    """Keeps a reply without a verdict out of the store, where it would fail its run for good."""

    engine: Engine

    async def generate(self, request: Request) -> Generation:
        for attempt in range(ATTEMPTS):
            # Each attempt has a seed of its own.
            generation = await self.engine.generate(replace(request, sample=attempt))
            if _verdict(generation) is not None:
                return generation
        # The reply is not quoted, since it may quote a confidential problem.
        raise RunError(
            f'the judge gave no JSON with a boolean "correct" in {ATTEMPTS} attempts '
            f"(finish: {generation.finish}). Check judge.prompt and judge.max_tokens."
        )


def _verdict(generation: Generation) -> bool | None:
    verdict = first_object(generation.text).get("correct")
    return verdict if isinstance(verdict, bool) else None


def _reference(problem: Problem) -> str:
    assert problem.gold
    if not problem.options:
        return problem.gold
    text = problem.options[ord(problem.gold) - ord("A")]
    # The authors' file numbers the options, and gives the right one by its text alone.
    return text if problem.numbered else f"({problem.gold}) {text}"
