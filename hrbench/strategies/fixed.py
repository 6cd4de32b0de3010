"""One call in a fixed mode: the baselines, and every method that is only a prompt."""

from hrbench.models.handle import Model
from hrbench.models.modes import Mode
from hrbench.models.prompts import Prompt, Question
from hrbench.strategies.answer import Answer


async def answer(
    question: Question,
    model: Model,
    *,
    mode: Mode,
    prompt: Prompt | None = None,
    stated_budget: int | None = None,
) -> Answer:
    """Answers in one call. `stated_budget` only fills the prompt; a budget in `mode` limits the model."""
    if prompt and stated_budget is not None:
        prompt = prompt.given(budget=stated_budget)
    return Answer(await model.generate(question, mode, prompt), decision=mode.name)
