"""Dynasor (arXiv:2412.20993)."""

import re
from collections.abc import Sequence

from hrbench.api import Answer, Mode, Model, Question, Reply
from hrbench.graders.boxes import find_boxes
from hrbench.strategies.external.parameters import require_positive


async def probe_until_settled(
    question: Question,
    model: Model,
    *,
    interval: int = 64,
    agreeing: int = 3,
    cue: str = "\n\n**Final Answer**\n\\boxed",
    probe_tokens: int = 20,
    hedges: Sequence[str] = ("wait", "hold", "but", "okay", "no", "hmm"),
    mode: Mode = Mode.THINK,
) -> Answer:
    """Every `interval` tokens ask for the answer on a side branch, and give it once enough in a row agree."""
    require_positive(interval=interval, agreeing=agreeing, probe_tokens=probe_tokens)
    reply = model.start(question, mode)
    answers: list[str | None] = []
    # No program fits into a probe.
    while question.domain != "code":
        length = reply.length
        reply = await model.resume(reply, max_tokens=interval)
        if not reply.thinking or reply.ended or reply.length < length + interval:
            break
        probe = await model.resume(model.append(reply, cue), purpose="probe", max_tokens=probe_tokens)
        answers.append(_sure_answer(probe, reply, hedges))
        if answers[-1] and answers[-agreeing:] == [answers[-1]] * agreeing:
            return Answer(model.append(model.end_thinking(reply), f"\\boxed{{{answers[-1]}}}"), "early_exit")
    return Answer(await model.resume(reply), "think")


def _sure_answer(probe: Reply, thought: Reply, hedges: Sequence[str]) -> str | None:
    """What a probe put in its box, unless it left the box open or went on to doubt it."""
    text = probe.text[len(thought.text) :]
    box = next(iter(find_boxes(text)), None)
    after = set(re.findall(r"\w+", text[box.end :].lower())) if box else set()
    return box.content if box and after.isdisjoint(map(str.lower, hedges)) else None
