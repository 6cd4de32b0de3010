"""RASC (arXiv:2408.17017), with its learned scorer."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from hrbench.api import Answer, Mode, Model, Question, Reply, RunError
from hrbench.strategies.external.parameters import require_positive
from hrbench.strategies.external.voting import draw, final_answer, leader

ADMISSION = re.compile(r"a mistake|an error|not solvable|not enough information|apologi[sz]e")
LONG_STEPS = 5
"""RASC calls a solution long from this many steps on."""


async def vote_by_score(
    question: Question,
    model: Model,
    *,
    threshold: float = 0.5,
    buffer: int = 5,
    max_samples: int = 40,
    temperature: float = 0.7,
    mode: Mode = Mode.THINK,
) -> Answer:
    """Sample until `buffer` samples have scored `threshold`, and weigh their votes by their scores."""
    require_positive(buffer=buffer, max_samples=max_samples)
    if not model.coefficients:
        raise RunError("roles.model: RASC needs a scorer. Name a recipe whose task is `scorer`.")
    samples: list[Reply] = []
    kept: list[int] = []
    while len(kept) < buffer and len(samples) < max_samples:
        # These are all needed whatever their scores, so they are drawn together.
        numbers = range(len(samples), min(len(samples) + buffer - len(kept), max_samples))
        samples += await draw(question, model, mode, temperature, numbers)
        scores = [_probability(values, model.coefficients) for values in features(question, samples)]
        votes = [final_answer(question, sample) for sample in samples]
        kept = [number for number, score in enumerate(scores) if score >= threshold and votes[number]]

    weights = {votes[one]: sum(scores[other] for other in kept if votes[other] == votes[one]) for one in kept}
    winner = max(weights, key=weights.__getitem__, default=leader(votes)[0])
    best = max((number for number, vote in enumerate(votes) if vote == winner), key=scores.__getitem__)
    return Answer(samples[best], "buffer_full" if len(kept) >= buffer else "sample_limit")


def features(question: Question, samples: Sequence[Reply]) -> list[list[float]]:
    """For each sample a constant and RASC's ten features, from itself and the samples before it."""
    votes = [final_answer(question, sample) for sample in samples]
    words, rows = [_words(sample.text) for sample in samples], []
    for number, (sample, vote) in enumerate(zip(samples, votes, strict=True)):
        steps = [
            _words(step) for step in f"{sample.reasoning}\n\n{sample.answer}".split("\n\n") if step.strip()
        ]
        values = [
            1,
            len(steps) >= LONG_STEPS,
            bool(ADMISSION.search(sample.text)),
            vote is None,
            _overlap(words[number], words[number - 1] if number else set()),
            _overlap(words[number], set().union(*words[:number])),
            _overlap(words[number], _words(question.text)),
            bool(vote and number and vote == votes[number - 1]),
            bool(vote and vote == leader(votes[:number])[0]),
            # A hybrid model takes hundreds of steps, where RASC's models took a few.
            math.log1p(len(steps)),
            fmean([_overlap(*pair) for pair in pairwise(steps)] or [0]),
        ]
        rows.append(list(map(float, values)))
    return rows


def _probability(values: Sequence[float], coefficients: Sequence[float]) -> float:
    """The logistic model's chance that a sample is right, in a form that cannot overflow."""
    return (1 + math.tanh(sum(a * b for a, b in zip(values, coefficients, strict=False)) / 2)) / 2


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(1, len(one | other))
