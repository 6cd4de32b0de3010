"""What HRBench's released code runs as DynaThink. The limits and fallbacks are its own."""

import re

from hrbench.api import Answer, Mode, Model, Prompt, Question
from hrbench.strategies.json_replies import first_object

UNREADABLE_RATING = 0.5


async def rate_then_think(
    question: Question,
    model: Model,
    *,
    rating_prompt: Prompt,
    threshold: float = 0.7,
    rating_tokens: int = 128,
    shown_characters: int = 2000,
) -> Answer:
    """Answer without thinking, rate that answer, and think afresh if the rating is below the threshold."""
    draft = await model.generate(question, Mode.NO_THINK, purpose="draft")
    prompt = rating_prompt.given(answer=draft.answer[:shown_characters])
    rating = await model.generate(question, Mode.NO_THINK, prompt, purpose="check", max_tokens=rating_tokens)
    if _confidence(rating.answer) >= threshold:
        return Answer(draft, "no_think")
    return Answer(await model.generate(question, Mode.THINK), "escalated")


def _confidence(text: str) -> float:
    stated = first_object(text).get("confidence")
    if isinstance(stated, int | float):
        return stated
    decimal = re.search(r"\d*\.\d+", text)
    return float(decimal[0]) if decimal else UNREADABLE_RATING
