"""Finds repeats that gave identical replies, as greedy decoding does, and so show no noise.

Tables hold no text, so two replies to a problem are taken for one if their lengths and grades are equal.
"""

import numpy as np
from numpy.typing import NDArray

NEARLY_ALL = 0.9
"""The share of identical replies at which another repeat is not worth its tokens."""


def copied_pairs(marks: NDArray[np.float64], lengths: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each problem, the share of its pairs of replies that are identical. With one reply it is 1."""
    problems, repeats = marks.shape
    if repeats < 2:
        return np.ones(problems)
    equal = sum((marks[:, lag:] == marks[:, :-lag]).sum(axis=1) for lag in range(1, repeats))
    found = np.asarray(equal) / (repeats * (repeats - 1) / 2)
    # Replies to different problems show how often lengths agree by chance.
    chance = float((lengths[1:] == lengths[:-1]).mean()) if problems > 1 else 0.0
    copies = np.where(found < 1, np.maximum(found - chance, 0) / max(1 - chance, 1e-9), 1.0)
    # Replies that reach the cap are equally long whatever they say, so the other problems speak for them.
    at_cap = (lengths == lengths.max()).sum(axis=1) > 1
    if at_cap.any() and at_cap.mean() < NEARLY_ALL and (others := copies[~at_cap].mean()) < 1 - NEARLY_ALL:
        copies[at_cap] = np.minimum(copies[at_cap], others)
    return copies


def effective_repeats(copies: NDArray[np.float64], repeats: int) -> float:
    """The number of independent repeats that would give as exact a mean."""
    return 1 / float((copies + (1 - copies) / repeats).mean())
