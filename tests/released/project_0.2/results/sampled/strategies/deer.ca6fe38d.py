"""DEER, dynamic early exit in reasoning (arXiv:2504.15895)."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from hrbench.api import Answer, Mode, Model, Question, Reply, RunError
from hrbench.strategies.external.thinking import start_thinking

FENCE = "```"


async def exit_early(
    question: Question,
    model: Model,
    *,
    threshold: float = 0.95,
    mean: Literal["arithmetic", "geometric"] = "arithmetic",
    must_close: bool = False,
    thinking_share: float = 0.6,
    transitions: Sequence[str] = ("Wait",),
    trials: int = 10,
    cue: str = "\n**Final Answer**\n\\boxed",
    trial_tokens: int = 20,
    program_cue: str = "\n**Final Answer**\n```python",
    program_trial_tokens: int = 200,
    mode: Mode = Mode.THINK,
) -> Answer:
    """At each transition word try an answer on a side branch, and stop thinking if the model is sure of it.

    With `must_close`, a boxed trial counts only if the model goes on to end its reasoning.
    """
    end = model.end_of_thinking
    if question.domain == "code":
        cue, trial_tokens, closer = program_cue, program_trial_tokens, FENCE
    else:
        closer = end if must_close else "}"

    reply = start_thinking(question, model, mode)
    limit = int(thinking_share * model.max_tokens)
    for tried in range(trials + 1):
        stop = [end, *transitions] if tried < trials else [end]
        reply = await model.resume(reply, max_tokens=limit - reply.length, stop=stop)
        if not reply.thinking or reply.ended or reply.cut_off:
            break
        thought = model.before(reply, max(transitions, key=reply.text.rfind))
        logprobs, whole = await _try_answer(model, thought, cue, trial_tokens, closer)
        # The first token only opens the box, so DEER leaves it out.
        if (whole or closer != end) and _confidence(logprobs[1:], mean) > threshold:
            return Answer(await model.resume(model.end_thinking(thought)), "early_exit")
    return Answer(await model.resume(model.end_thinking(reply)), "forced" if reply.thinking else "think")


async def _try_answer(
    model: Model, thought: Reply, cue: str, tokens: int, closer: str
) -> tuple[list[float], bool]:
    """The log-probabilities of a trial answer, and whether it got to its `closer`."""
    trial, end = model.append(thought, cue), model.end_of_thinking
    logprobs: list[float] = []
    while True:
        was_thinking = trial.thinking
        trial = await model.resume(
            trial,
            purpose="probe",
            max_tokens=tokens - len(logprobs),
            temperature=0,
            stop=list(dict.fromkeys([closer, end])),
            scored=True,
        )
        if trial.logprobs is None:
            raise RunError("a trial answer came without log-probabilities, so its confidence is unknown.")
        logprobs += trial.logprobs
        whole = _is_whole(trial.text[len(thought.text) :], closer)
        if whole or trial.ended or trial.cut_off or (was_thinking and not trial.thinking):
            return logprobs, whole


def _is_whole(trial: str, closer: str) -> bool:
    if closer == "}":
        # The first closing brace of \boxed{\frac{1}{2}} is not the box's.
        return 0 < trial.count("{") <= trial.count("}")
    return trial.count(closer) >= (2 if closer == FENCE else 1)


def _confidence(logprobs: Sequence[float], mean: str) -> float:
    if not logprobs:
        return 0.0
    return math.exp(fmean(logprobs)) if mean == "geometric" else fmean(map(math.exp, logprobs))
