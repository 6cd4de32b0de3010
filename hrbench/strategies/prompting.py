"""Prompt-Tuning: the model chooses its own depth."""

from hrbench.models.handle import Model
from hrbench.models.modes import Mode
from hrbench.models.prompts import Prompt, Question
from hrbench.strategies.answer import Answer


async def choose_depth(
    question: Question,
    model: Model,
    *,
    prompt: Prompt | None = None,
    skipped_below: int = 10,
    full_above: int = 100,
) -> Answer:
    """One call, labelled afterwards by the length of its reasoning, with HRBench's bounds."""
    reply = await model.generate(question, Mode.ADAPTIVE, prompt)
    tokens = model.reasoning_tokens(reply)
    return Answer(
        reply, "no_think" if tokens < skipped_below else "think" if tokens > full_above else "brief_think"
    )
