"""When a claim that is tested in stages is looked at, and at what level."""

from functools import lru_cache

import numpy as np
from scipy import special

LOOKS = 8
FIRST_LOOK = 0.15
"""In passes."""
SPENT = 0.045
"""The error rate over all looks, in theory. The rest of the 5% allows for noise that is not quite normal."""
PILOT_LEVEL = 0.001
"""For answers that no look was planned at, such as the first, if their folder is verified."""
TILT = 0.2
"""How much higher the first boundary is than the last. Few answers are the least normal."""


@lru_cache(maxsize=16)
def schedule(passes: float) -> tuple[tuple[float, float], ...]:
    """For a budget of so many passes, each look's share of it and one-sided level.

    The looks are spaced geometrically. Each shares most of its answers with the one before, so their levels
    can add up to more than the error rate (Pocock, 1977; Wang and Tsiatis, 1987).
    """
    shares = np.geomspace(min(FIRST_LOOK / passes, 1 / 4), 1, LOOKS)
    shape, correlation = np.linspace(1 + TILT, 1, LOOKS), float(np.sqrt(shares[0] / shares[1]))
    low, high = 1.0, 4.0
    for _ in range(14):
        middle = (low + high) / 2
        low, high = (
            (middle, high) if _crossing((middle * shape).tolist(), correlation) > SPENT else (low, middle)
        )
    return tuple(zip(shares.tolist(), special.ndtr(-high * shape).tolist(), strict=True))


def _crossing(boundaries: list[float], correlation: float) -> float:
    """The chance that a standard normal statistic exceeds its boundary at some look."""
    values, mass, memory = np.zeros(1), np.ones(1), 0.0
    for boundary in boundaries:
        edges = np.linspace(-5, boundary, 61)
        below = special.ndtr((edges[1:, None] - memory * values) / np.sqrt(1 - memory**2))
        values, mass = (edges[1:] + edges[:-1]) / 2, np.diff(below @ mass, prepend=0)
        memory = correlation
    return float(1 - mass.sum())
