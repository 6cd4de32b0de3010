"""Self-consistency (arXiv:2203.11171), the control for every method that votes."""

from hrbench.api import Answer, Mode, Model, Question
from hrbench.strategies.external.parameters import require_positive
from hrbench.strategies.external.voting import draw, final_answer, leader


async def vote(
    question: Question,
    model: Model,
    *,
    samples: int = 8,
    temperature: float = 0.7,
    mode: Mode = Mode.NO_THINK,
) -> Answer:
    """Draw a fixed number of samples, and give the first with the commonest answer."""
    require_positive(samples=samples)
    replies = await draw(question, model, mode, temperature, range(samples))
    votes = [final_answer(question, reply) for reply in replies]
    winner, count = leader(votes)
    return Answer(replies[votes.index(winner)], "majority" if 2 * count > samples else "plurality")
