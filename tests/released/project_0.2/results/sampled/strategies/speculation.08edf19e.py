"""Speculation: answer without thinking, and think afresh if the draft shows doubt."""

from collections.abc import Callable, Sequence

from hrbench.errors import RunError
from hrbench.models.handle import Model
from hrbench.models.modes import Mode
from hrbench.models.prompts import Question
from hrbench.models.reply import Reply
from hrbench.strategies.answer import Answer


async def speculate(
    question: Question, drafter: Model, solver: Model, trigger: Callable[[Reply], bool]
) -> Answer:
    draft = await drafter.generate(question, Mode.NO_THINK, purpose="draft")
    if not trigger(draft):
        return Answer(draft, decision="no_think")
    return Answer(await solver.generate(question, Mode.THINK), decision="escalated")


async def on_phrases(question: Question, drafter: Model, solver: Model, *, phrases: Sequence[str]) -> Answer:
    """Spec-Trigger. As in HRBench, a phrase also matches inside a word."""

    def voices_doubt(draft: Reply) -> bool:
        text = draft.text.lower()
        return any(phrase.lower() in text for phrase in phrases)

    return await speculate(question, drafter, solver, voices_doubt)


async def on_entropy(
    question: Question,
    drafter: Model,
    solver: Model,
    *,
    threshold: float | None = None,
    count: int = 3,
    share: float = 0.05,
) -> Answer:
    """Spec-Entropy: escalate if `count` tokens, or more than `share` of them, are above the threshold."""
    limit = drafter.entropy_threshold if threshold is None else threshold

    def is_uncertain(draft: Reply) -> bool:
        if draft.entropies is None:
            raise RunError("the draft came without log-probabilities, so its entropy is unknown.")
        uncertain = sum(entropy > limit for entropy in draft.entropies)
        return uncertain >= count or uncertain > share * len(draft.entropies)

    return await speculate(question, drafter, solver, is_uncertain)
