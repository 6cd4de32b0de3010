"""Which of a dataset's problems a run has answered. That decides which verdicts it can get."""

from dataclasses import dataclass
from enum import StrEnum

from hrbench.results.study_json import ResultsDescription, RunInfo


class Part(StrEnum):
    WHOLE = "whole"
    """Only the whole dataset can reproduce a number."""
    RANDOM = "random"
    """A random part can differ from a number, and can decide a claim."""
    CHOSEN = "chosen"
    """Problems that were named by their ids, or that come first in a file, decide nothing."""
    OTHER = "other"
    """A larger or smaller dataset than the reference's decides nothing either."""


@dataclass(frozen=True)
class ProblemSet:
    part: Part
    size: int | None
    """The number of problems in the whole dataset, if it is known."""
    bias: str | None = None
    """Why these problems cannot stand for the reference's, in a sentence."""


def problem_set(
    description: ResultsDescription, run: RunInfo, count: int, reference_size: int | None
) -> ProblemSet:
    """Classifies a run's problems. `count` is their number, including the failed ones."""
    own = description.datasets[run.dataset].size
    size = max(own or 0, reference_size or 0) or None
    if run.from_larger:
        return ProblemSet(Part.OTHER, size, f"The log has problems of a larger dataset than {run.dataset}.")
    if (run.chosen or description.selectors.get("problems")) and not (size and count >= size):
        return ProblemSet(Part.CHOSEN, size, f"The problems of {run.dataset} were chosen, and not at random.")
    if own and reference_size and own != reference_size:
        whose = "study has" if description.study else "results have"
        bias = f"The {whose} {own:,} problems of {run.dataset}, and the reference {reference_size:,}."
        return ProblemSet(Part.OTHER, size, bias)
    if size and count < size and "tool" in run.provenance and not run.shuffled:
        # A file is often sorted by subject or difficulty.
        bias = f"The log has a part of {run.dataset}, and does not say that its problems were shuffled."
        return ProblemSet(Part.CHOSEN, size, bias)
    # Where nothing tells the size, a table with no study is taken to have all of the problems.
    is_whole = count >= size if size else not description.study
    return ProblemSet(Part.WHOLE if is_whole else Part.RANDOM, size)
