"""The schedule and significance levels of the interim looks in a sequential test of a claim."""

from functools import lru_cache

import numpy as np
from scipy import special

LOOKS = 12
FIRST_LOOK = 0.25
"""The time of the first look after the pilot, in passes over the problems."""
SPENT = 0.046
"""The theoretical error rate over all looks. It leaves a little for noise that is not quite normal."""


@lru_cache(maxsize=16)
def schedule(passes: float) -> tuple[tuple[float, ...], float]:
    """The share of a budget at each look after the pilot, and the one-sided level of those looks.

    The looks are spaced geometrically. Each shares most of its answers with the one before, so their levels
    can add up to more than the error rate (Pocock, 1977).
    """
    shares = np.geomspace(min(FIRST_LOOK / passes, 1 / 4), 1, LOOKS)
    correlation, low, high = float(np.sqrt(shares[0] / shares[1])), 1.0, 4.0
    for _ in range(14):
        middle = (low + high) / 2
        low, high = (middle, high) if _crossing(middle, correlation) > SPENT else (low, middle)
    return tuple(shares.tolist()), float(special.ndtr(-high))


def _crossing(boundary: float, correlation: float) -> float:
    """The chance that a standard normal statistic exceeds the boundary at some look."""
    edges = np.linspace(-5, boundary, 121)
    values = (edges[1:] + edges[:-1]) / 2
    step = special.ndtr((edges[1:, None] - correlation * values) / np.sqrt(1 - correlation**2))
    mass = np.diff(special.ndtr(edges[1:]), prepend=0)
    for _ in range(LOOKS - 1):
        mass = np.diff(step @ mass, prepend=0)
    return float(1 - mass.sum())
