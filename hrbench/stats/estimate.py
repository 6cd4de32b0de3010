"""An estimate with its confidence bounds and its test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from scipy import special


@dataclass(frozen=True)
class Estimate:
    """A value with Student's interval, each end of which allows for one imagined answer beyond it.

    A sample that missed the rare replies at the cap has a low mean and a low variance. With the imagined
    answer and the skew of a gamma distribution, the interval is the exact one for a count of such replies
    (Fay and Feuer, 1997). The cube root makes that distribution normal (Wilson and Hilferty, 1931).
    """

    value: float
    error: float
    """The standard error, which is infinite if there are too few problems to estimate it."""
    freedom: float
    fall: float = 0
    rise: float = 0
    """How far the imagined answer lowers and raises the value."""
    third_moment: float = 0

    def __neg__(self) -> "Estimate":
        return Estimate(-self.value, self.error, self.freedom, self.rise, self.fall, -self.third_moment)

    def low(self, level: float) -> float:
        """The lower confidence bound at this one-sided level."""
        (_, skew), t = self._downwards(), float(special.stdtrit(self.freedom, 1 - level))
        reach = 2 / skew * ((1 + skew * t / 6 - skew**2 / 36) ** 3 - 1)
        return self.value - self.fall - reach * math.hypot(self.error, self.fall)

    def high(self, level: float) -> float:
        return -(-self).low(level)

    def p_above_zero(self) -> float:
        """The one-sided p-value for the claim that the true value is above zero."""
        if not math.isfinite(self.error) or not math.isfinite(self.value) or abs(self.value) < 1e-9:
            return 0.5
        error, skew = self._downwards()
        t = 6 / skew * (math.cbrt(1 + skew * (self.value - self.fall) / error / 2) - 1) + skew / 6
        return float(special.stdtr(self.freedom, -t))

    def _downwards(self) -> tuple[float, float]:
        """The error and the gamma's skew with the imagined answer. One answer alone has a skew of 2."""
        error = max(math.hypot(self.error, self.fall), 1e-12)
        return error, min(max(2 * (self.fall**3 - self.third_moment) / error**3, 1e-6), 2)


def degrees_of_freedom(shares: Sequence[tuple[float, float]]) -> float:
    """Satterthwaite's degrees of freedom for a sum of variances, each with its own degrees."""
    spread = sum(variance**2 / max(freedom, 1) for variance, freedom in shares)
    total = sum(variance for variance, _ in shares)
    return total**2 / spread if spread > 0 else max(min(freedom for _, freedom in shares), 1)
