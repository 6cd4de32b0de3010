"""DynaThink (arXiv:2407.01009)."""

from hrbench.api import Answer, Mode, Model, Question, Reply
from hrbench.strategies.external.voting import draw, final_answer, leader


async def vote_in_two_stages(
    question: Question,
    model: Model,
    *,
    first_samples: int = 5,
    total_samples: int = 8,
    temperature: float = 0.7,
    mode: Mode = Mode.NO_THINK,
) -> Answer:
    """Accept a majority that also has the shortest solution; otherwise draw more and take the plurality."""
    samples = await draw(question, model, mode, temperature, range(first_samples))
    votes = [final_answer(question, sample) for sample in samples]
    leading, count = leader(votes)
    if count > first_samples // 2:
        shortest = min((s for s, vote in zip(samples, votes, strict=True) if vote == leading), key=_steps)
        if _steps(shortest) == min(map(_steps, samples)):
            return Answer(shortest, "fast")

    samples += await draw(question, model, mode, temperature, range(first_samples, total_samples))
    votes += [final_answer(question, sample) for sample in samples[first_samples:]]
    return Answer(samples[votes.index(leader(votes)[0])], "slow")


def _steps(sample: Reply) -> int:
    return sum(bool(line.strip()) for line in f"{sample.reasoning}\n{sample.answer}".splitlines())
