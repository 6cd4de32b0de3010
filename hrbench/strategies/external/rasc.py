"""RASC (arXiv:2408.17017), with HRBench's heuristic in place of the learned scorer."""

import re
from collections import defaultdict
from typing import Literal

from hrbench.api import Answer, Mode, Model, Question, Reply
from hrbench.graders.boxes import find_boxes
from hrbench.strategies.external.voting import draw, final_answer, leader

# HRBench's weight for a sample: 0.7 * its answer's share + 0.3 * min(1, 500 / its tokens).
AGREEMENT_WEIGHT, BREVITY_WEIGHT, BRIEF_TOKENS = 0.7, 0.3, 500
ANSWER_PHRASE = re.compile(r"answer(?: is\b:?|:)\s*(.+?)(?:\.(?!\d)|$)", re.IGNORECASE | re.MULTILINE)


async def vote_until_agreed(
    question: Question,
    model: Model,
    *,
    min_samples: int = 3,
    max_samples: int = 8,
    agreement: float = 0.6,
    temperature: float = 0.7,
    mode: Mode = Mode.ADAPTIVE,
    vote: Literal["final_answer", "first_box"] = "final_answer",
) -> Answer:
    """Sample until one answer holds `agreement` of the samples, then hold a weighted vote."""
    samples: list[Reply] = []
    votes: list[str | None] = []
    agreed = False
    while not agreed and len(samples) < max_samples:
        numbers = range(len(samples), min(max(len(samples) + 1, min_samples), max_samples))
        for sample in await draw(question, model, mode, temperature, numbers):
            samples.append(sample)
            votes.append(final_answer(question, sample) if vote == "final_answer" else _first_box(sample))
        agreed = leader(votes)[1] / len(votes) >= agreement

    weights: dict[str, float] = defaultdict(float)
    for sample, answer in zip(samples, votes, strict=True):
        if answer is not None:
            share, brevity = votes.count(answer) / len(votes), min(1, BRIEF_TOKENS / sample.length)
            weights[answer] += AGREEMENT_WEIGHT * share + BREVITY_WEIGHT * brevity
    winner = max(weights, key=weights.__getitem__, default=None)
    return Answer(samples[votes.index(winner)], "agreed" if agreed else "sample_limit")


def _first_box(sample: Reply) -> str | None:
    """A sample's vote as the released code reads it. A program votes with its closing fence."""
    if boxed := next((box.content for box in find_boxes(sample.text) if box.content), None):
        return boxed
    if phrase := ANSWER_PHRASE.search(sample.text):
        return phrase[1].strip()
    return sample.text.strip().rpartition("\n")[2].strip() or None
