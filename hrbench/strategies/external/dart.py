"""DART (arXiv:2606.23181), as its released code runs it."""

from collections.abc import Sequence
from functools import partial

from hrbench.api import Answer, Mode, Model, Question
from hrbench.strategies.external.parameters import require_positive
from hrbench.strategies.external.voting import final_answer, leader


async def draft_then_think(
    question: Question,
    model: Model,
    *,
    drafts: int = 2,
    draft_tokens: int = 512,
    temperature: float = 0.7,
    budgets: Sequence[int] = (1024, 2048),
) -> Answer:
    """Accept drafts that agree. Otherwise think within each budget in turn, and in the end not at all."""
    require_positive(drafts=drafts, draft_tokens=draft_tokens, temperature=temperature)
    draft = partial(model.generate, question, Mode.NO_THINK, purpose="draft", max_tokens=draft_tokens)
    sketches = [await draft(temperature=temperature, sample=number) for number in range(drafts)]
    leading, votes = leader(final_answer(question, sketch) for sketch in sketches)
    if votes == drafts:
        return Answer(sketches[0], "no_think")
    for budget in budgets:
        thought = await model.resume(model.start(question, Mode.THINK), max_tokens=budget)
        reply = await model.resume(model.end_thinking(thought))
        if not thought.thinking or (leading and final_answer(question, reply) == leading):
            return Answer(reply, "escalated")
    return Answer(await model.generate(question, Mode.NO_THINK), "escalated")
