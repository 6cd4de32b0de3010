"""Draws samples, and reads what each votes for."""

import ast
import warnings
from collections import Counter
from collections.abc import Iterable

from hrbench.api import Mode, Model, Question, Reply, RunError
from hrbench.base.concurrency import for_each
from hrbench.domains.rules import extract_answer


async def draw(
    question: Question, model: Model, mode: Mode, temperature: float, numbers: range
) -> list[Reply]:
    """The samples with these numbers, generated together. Each number has its own seed."""
    if temperature <= 0:
        raise RunError("parameters.temperature: at 0 every sample is the same. Give a positive one.")
    samples: dict[int, Reply] = {}

    async def generate(number: int) -> None:
        samples[number] = await model.generate(question, mode, temperature=temperature, sample=number)

    await for_each(numbers, generate, len(numbers))
    return [samples[number] for number in numbers]


def final_answer(question: Question, sample: Reply) -> str | None:
    """A sample's vote. One that was cut off or gave no answer abstains."""
    if sample.cut_off:
        return None
    answer = extract_answer(sample.answer, question.domain)
    return _without_layout(answer) if answer and question.domain == "code" else answer or None


def leader(votes: Iterable[str | None]) -> tuple[str | None, int]:
    """The commonest answer and its votes. A tie goes to the one given first."""
    counts = Counter(vote for vote in votes if vote is not None)
    return counts.most_common(1)[0] if counts else (None, 0)


def _without_layout(program: str) -> str:
    """Normalises a program, so that two agree if they differ only in comments and layout."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.dump(ast.parse(program))
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return program
