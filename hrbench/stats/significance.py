"""The scope and level of every test, Holm's correction, and Wilson's interval."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from statistics import NormalDist

from hrbench.results.stopping import Scope as Scope

ALPHA = 0.05
Z = NormalDist().inv_cdf(1 - ALPHA / 2)

SCOPES: dict[Scope, str] = {"population": "problems like these", "benchmark": "these very problems"}
"""The problems that a claim generalises over, in words."""


@dataclass(frozen=True)
class EvidenceStandard:
    """The scope and significance level at which a claim is tested."""

    scope: Scope = "population"
    level: float = ALPHA / 2
    """The level of each one-sided test, before any correction."""


def holm_level(p_values: Collection[float], alpha: float) -> float:
    """The level at which Holm's procedure stops. It rejects exactly the p-values below this."""
    for rejected, p in enumerate(sorted(p_values)):
        if p >= (level := alpha / (len(p_values) - rejected)):
            return level
    return alpha


def wilson(share: float, problems: float) -> tuple[float, float]:
    """Wilson's 95% interval of a share from 0 to 1."""
    centre = share * problems + Z**2 / 2
    half_width = Z * math.sqrt(share * (1 - share) * problems + Z**2 / 4)
    low, high = ((centre + side * half_width) / (problems + Z**2) for side in (-1, 1))
    return max(low, 0), min(high, 1)
