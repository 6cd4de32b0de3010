"""Runs a method's strategy on one question. Evaluation and training both go through here."""

import logging
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hrbench.base.call import Call
from hrbench.base.problem import Problem
from hrbench.errors import HRBenchError, RunError, quoted
from hrbench.models.binding import Binding
from hrbench.models.chat import ChatModel
from hrbench.models.handle import Model
from hrbench.models.prompts import Prompt, Question
from hrbench.models.reply import Reply
from hrbench.strategies.answer import Answer
from hrbench.strategies.loading import place_of
from hrbench.strategies.sources import is_library
from hrbench.strategies.spec import MethodSpec

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Attempt:
    answer: Answer
    calls: list[Call]


async def attempt(
    problem: Problem,
    method: MethodSpec,
    prompts: Mapping[str, Prompt],
    bindings: Mapping[str, Binding],
    replayed: list[Call] | None = None,
) -> Attempt:
    """Runs the strategy once. A replay passes `replayed`, which gets the calls even on a failure."""
    calls = [] if replayed is None else replayed
    handles = {
        role: (ChatModel if binding.spec.hosted else Model)(binding, calls)
        for role, binding in bindings.items()
    }
    try:
        answer = await method.strategy(
            Question(problem.text, problem.domain), **handles, **prompts, **method.parameters
        )
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        if isinstance(error, HRBenchError) and is_library(Path(frames[-1].filename)):
            raise
        # A strategy's words may quote the question, so only the failure has them, where they can be withheld.
        if replayed is None and not isinstance(error, HRBenchError):
            log.error("Traceback of the strategy of %s:\n%s", method.id, "".join(frames.format()).rstrip())
        where = f" (at {place})" if (place := place_of(error)) else ""
        raise RunError(f"its strategy raised {type(error).__name__}: {quoted(error)}{where}") from error
    if not (
        isinstance(answer, Answer) and isinstance(answer.reply, Reply) and isinstance(answer.decision, str)
    ):
        raise RunError("its strategy must return Answer(reply, decision), with a reply from a model handle.")
    return Attempt(answer, calls)
