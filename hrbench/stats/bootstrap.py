"""A seeded bootstrap that is paired by problem, stratified by dataset, and keeps repeats together.

Every run on a dataset is resampled with the same weights, so accuracy and tokens move jointly too.
Tests use its standard error with Student's t, since the tail that a correction for hundreds of
comparisons asks about lies far beyond the last of a few thousand resamples.
"""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import special

from hrbench.claims.predicates import Term
from hrbench.claims.quantities import SHARES, Cell, Form, Quantity
from hrbench.stats.samples import Array, Assumption, Samples
from hrbench.stats.significance import ALPHA, wilson

RESAMPLES = 2000
FEWEST_PROBLEMS = 10
"""The fewest problems for which resampling gives a usable standard error."""


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float
    """The standard error, which is infinite if there are too few problems to estimate it."""
    freedom: float

    @property
    def half_width(self) -> float:
        """Half the width of the 95% interval."""
        return self.reach(ALPHA / 2)

    def reach(self, level: float) -> float:
        """The distance from the value to its one-sided confidence bound at this level."""
        return float(special.stdtrit(self.freedom, 1 - level)) * self.error

    def p_above_zero(self) -> float:
        """The one-sided p-value for the claim that the true value is above zero."""
        if not math.isfinite(self.error) or not math.isfinite(self.value) or abs(self.value) < 1e-9:
            return 0.5
        return float(special.stdtr(self.freedom, -self.value / max(self.error, 1e-12)))


class Bootstrap:
    def __init__(self, samples: Samples, resamples: int = RESAMPLES) -> None:
        self.samples = samples
        self._resamples = resamples
        self._draws: dict[Quantity, Array] = {}
        self._means: dict[tuple[Cell, str], Array] = {}
        self._sizes: dict[Quantity, list[int]] = {}

    def draws(self, quantity: Quantity) -> Array:
        """The observed value, then its value in each resample."""
        if quantity not in self._draws:
            own = self.level(self.samples.cells(quantity), quantity.kind.measure)
            if quantity.baseline is not None:
                cells = self.samples.cells(quantity, quantity.baseline)
                own = _relate(quantity.kind.form, own, self.level(cells, quantity.kind.measure))
            self._draws[quantity] = own
        return self._draws[quantity]

    def extremes(self, terms: Sequence[Term]) -> list["Bootstrap"]:
        """Bootstraps in which failed problems make the sum lowest and highest. Empty if none failed."""
        samples = self.samples
        unknowns = {
            (cell, "accuracy" if quantity.metric == "solved_beyond_modes" else quantity.kind.measure)
            for _, quantity in (terms if self._has_failures else ())
            for cell in samples.needs([quantity])
            if samples.failed([cell])
        }

        def total(assumption: Assumption) -> float:
            assumed = Bootstrap(samples.assuming(assumption), resamples=0)
            return sum(weight * float(assumed.draws(quantity)[0]) for weight, quantity in terms)

        # A run can be on both sides of a comparison, so the way in which it moves the sum is tried out.
        raising = {each: total({each: True}) >= total({each: False}) for each in unknowns}
        lowering = {each: not highest for each, highest in raising.items()}
        return [Bootstrap(samples.assuming(each)) for each in (lowering, raising) if each]

    @cached_property
    def _has_failures(self) -> bool:
        return bool(self.samples.failed(self.samples.by_cell))

    def level(self, cells: Sequence[Cell], measure: str) -> Array:
        """The unweighted mean over datasets of the mean over problems."""
        return np.asarray(np.mean([self._mean(cell, measure) for cell in cells], axis=0))

    def _mean(self, cell: Cell, measure: str) -> Array:
        if (cell, measure) not in self._means:
            values = self.samples.values(cell, measure)
            if values is None:
                raise LookupError(f"{cell} has no {measure}")
            means = values.mean(axis=1)
            weights = _resampling(cell.dataset, len(means)) if self._resamples else np.zeros((1, len(means)))
            self._means[cell, measure] = means.mean() + weights[: self._resamples + 1] @ (
                means - means.mean()
            )
        return self._means[cell, measure]

    def estimate(self, terms: Sequence[Term], offset: float = 0.0) -> Estimate:
        """Estimates a weighted sum of quantities, with its standard error."""
        total, unseen, fewest = np.full(RESAMPLES + 1, offset), 0.0, math.inf
        with np.errstate(invalid="ignore"):
            for weight, quantity in terms:
                total += weight * self.draws(quantity)
                sizes = self.sizes(quantity)
                fewest = min(fewest, *sizes)
                if quantity.kind.measure in SHARES:
                    # Two runs that agree on 30 problems may still differ on the 31st, which no resample
                    # shows. Half a problem's variance for each run allows for it (Agresti and Min, 2005).
                    runs = 1 if quantity.baseline is None else 2
                    unseen += runs * sum((weight * 100 / size / len(sizes)) ** 2 / 2 for size in sizes)
            error = math.sqrt(
                max(total[1:].var() + unseen, variance_at(terms, offset, self.sizes(terms[0][1])))
            )
        usable = fewest >= FEWEST_PROBLEMS and math.isfinite(error)
        return Estimate(float(total[0]), error if usable else math.inf, max(int(fewest) - 1, 1))

    def interval(self, quantity: Quantity) -> tuple[float, float] | None:
        """The 95% interval over problems like these, or None if there are too few."""
        estimate, sizes = self.estimate([(1.0, quantity)]), self.sizes(quantity)
        if quantity.kind.is_percentage and len(sizes) == 1:
            low, high = wilson(estimate.value / 100, sizes[0])
            return 100 * low, 100 * high
        if not math.isfinite(estimate.error):
            return None
        floors = {Form.LEVEL: 0, Form.MULTIPLE: 0, Form.GAIN: -100}
        floor = floors.get(quantity.kind.form, -math.inf)
        ceiling = math.inf if quantity.kind.is_relative else 100
        return max(estimate.value - estimate.half_width, floor), min(
            estimate.value + estimate.half_width, ceiling
        )

    def sizes(self, quantity: Quantity) -> list[int]:
        if quantity not in self._sizes:
            self._sizes[quantity] = [self.samples.by_cell[c].problems for c in self.samples.cells(quantity)]
        return self._sizes[quantity]


def variance_at(terms: Sequence[Term], offset: float, sizes: Sequence[float]) -> float:
    """The binomial variance of a share, or of a difference of two, at the claim's threshold.

    Thirty right answers of thirty do not vary, yet a true share of 95% gives them one time in five.
    """
    kinds = [quantity.kind for _, quantity in terms]
    if any(kind.measure not in SHARES or kind.form is Form.RELATIVE_GAIN for kind in kinds):
        return 0.0
    return sum(abs(offset) * (100 - abs(offset)) / size for size in sizes) / len(sizes) ** 2


@lru_cache(maxsize=16)
def _resampling(dataset: str, problems: int) -> Array:
    """Weights for deviations from the mean: a row of zeros for the observed value, then the resamples."""
    random = np.random.default_rng(zlib.crc32(dataset.encode()))
    # Drawing one fewer than there are makes the variance unbiased (Rao and Wu, 1988).
    drawn = max(problems - 1, 1)
    weights = np.zeros((RESAMPLES + 1, problems))
    for row in weights[1:]:
        row[:] = np.bincount(random.integers(problems, size=drawn), minlength=problems) / drawn
    return weights


def _relate(form: Form, own: Array, baseline: Array) -> Array:
    if form is Form.GAIN:
        return own - baseline
    ratio = np.divide(own, baseline, out=np.full_like(own, np.nan), where=baseline > 1e-9)
    return (
        ratio if form is Form.MULTIPLE else 100 * (1 - ratio) if form is Form.REDUCTION else 100 * (ratio - 1)
    )
