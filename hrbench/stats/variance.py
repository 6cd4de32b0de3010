"""The variance of a sum of quantities, split by dataset and into choosing problems and generating.

A ratio is replaced by its tangent, so that any sum becomes a weighted sum of the runs' means. The runs of a
dataset are paired by problem and by repeat.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hrbench.claims.predicates import Term
from hrbench.claims.quantities import SHARES, Cell, Form, Quantity
from hrbench.stats.bootstrap import FEWEST_PROBLEMS, Bootstrap, Estimate, variance_at
from hrbench.stats.identical_repeats import effective_repeats
from hrbench.stats.samples import Array, Samples
from hrbench.stats.significance import Scope

Weights = Mapping[tuple[Cell, str], float]
"""The derivative of the sum by the mean of each run and measure."""

LONG_REPLY = 3
"""A reply that has not been seen may be this many times as long as the longest that has, up to the cap."""
PER_SKEW = 0.87
"""How much a unit of skewness widens a t test: (2t² + 1) / 6t at a usual t of 2.4 (Johnson, 1978)."""


@dataclass(frozen=True)
class DatasetVariance:
    """What one dataset adds to the variance."""

    dataset: str
    problems: int
    covered: float
    """The share of the dataset that these problems are, or 0 if its size is not known."""
    repeats: float
    """The effective number of repeats, after discounting identical replies."""
    across: float
    """The variance over problems like these, which includes that of generating."""
    generating: float
    """The variance over reruns of these problems. Without repeats, `across` stands for it as a bound."""
    one_run: float
    """The variance over reruns of these problems, for a single repeat."""
    unseen: float
    """The variance that one answer unlike all observed ones would add, before dividing by their number."""
    freedom: float
    skew: float
    """The skewness of one answer's term in a sum of token counts. It is 0 for other measures."""

    @property
    def measured(self) -> bool:
        return self.repeats > 1

    def variance(self, scope: Scope) -> float:
        known = self.covered if scope == "benchmark" else 0
        return (1 - known) * self.across + known * self.generating

    def answers(self, scope: Scope) -> float:
        """The number of independent answers that the mean rests on."""
        return self.problems * (self.repeats if scope == "benchmark" and self.covered == 1 else 1)


class Variances:
    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        self._observed = Bootstrap(samples, resamples=0)

    def value(self, quantity: Quantity) -> float:
        return float(self._observed.draws(quantity)[0])

    def estimate(self, terms: Sequence[Term], offset: float, scope: Scope) -> Estimate:
        """Estimates a weighted sum of quantities, with its standard error."""
        value = offset + sum(weight * self.value(quantity) for weight, quantity in terms)
        parts = {part.dataset: part for part in self.parts(self.weights(terms))}
        if min(part.answers(scope) for part in parts.values()) < FEWEST_PROBLEMS or not math.isfinite(value):
            return Estimate(value, math.inf, 1)
        unseen = {part: part.unseen / part.answers(scope) ** 2 for part in parts.values()}
        # One unseen answer is allowed for, in the dataset where it would weigh most.
        heaviest = max(unseen, key=unseen.__getitem__)
        shares = [
            (
                part.variance(scope) + unseen[part] * (part is heaviest),
                max(part.freedom if scope == "benchmark" else part.problems - 1, 1),
            )
            for part in parts.values()
        ]
        answers = [parts[cell.dataset].answers(scope) for cell in self.samples.cells(terms[0][1])]
        variance = max(sum(each for each, _ in shares), variance_at(terms, offset, answers))
        # Where the long replies were missed by luck, the mean is low and so is the variance that is seen.
        third = sum(
            part.skew * part.variance(scope) ** 1.5 / math.sqrt(part.answers(scope))
            for part in parts.values()
        )
        widening = 1 + PER_SKEW * abs(third) / variance**1.5 if third * value < 0 else 1
        return Estimate(value, math.sqrt(variance) * widening, degrees_of_freedom(shares))

    def weights(self, terms: Sequence[Term]) -> Weights:
        weights: dict[tuple[Cell, str], float] = defaultdict(float)
        for weight, quantity in terms:
            for method, slope in self._slopes(quantity):
                cells = self.samples.cells(quantity, method)
                for cell in cells:
                    weights[cell, quantity.kind.measure] += weight * slope / len(cells)
        return weights

    def parts(self, weights: Weights) -> list[DatasetVariance]:
        datasets = dict.fromkeys(cell.dataset for cell, _ in weights)
        return [
            self._part({key: each for key, each in weights.items() if key[0].dataset == id})
            for id in datasets
        ]

    def _slopes(self, quantity: Quantity) -> list[tuple[str, float]]:
        form, measure = quantity.kind.form, quantity.kind.measure
        if quantity.baseline is None:
            return [(quantity.method, 1.0)]
        if form is Form.GAIN:
            return [(quantity.method, 1.0), (quantity.baseline, -1.0)]
        own, baseline = (
            float(self._observed.level(self.samples.cells(quantity, method), measure)[0])
            for method in (quantity.method, quantity.baseline)
        )
        baseline = baseline or math.nan
        scale = {Form.MULTIPLE: 1, Form.REDUCTION: -100, Form.RELATIVE_GAIN: 100}[form] / baseline
        return [(quantity.method, scale), (quantity.baseline, -scale * own / baseline)]

    def _part(self, weights: Weights) -> DatasetVariance:
        samples = self.samples
        terms = [weight * np.asarray(samples.values(*key)) for key, weight in weights.items()]
        cell, problems = next(iter(weights))[0], len(terms[0])
        counts = {term.shape[1] for term in terms}
        copies = np.max([samples.by_cell[cell].copies for cell, _ in weights], axis=0)
        varied = (copies < 1) & (min(counts) > 1)
        # A problem whose replies are all one text has the bound that it would have without repeats.
        generating = _spread(np.sum([term.mean(axis=1) for term in terms], axis=0))
        across, one_run = generating.sum(), _spread(np.sum([term[:, 0] for term in terms], axis=0))
        generating[varied] = one_run[varied] = 0
        for count in counts if varied.any() else ():
            paired = np.sum([term[varied] for term in terms if term.shape[1] == count], axis=0)
            single = paired.var(axis=1, ddof=1) / (1 - copies[varied])
            one_run[varied] += single
            generating[varied] += single * (copies[varied] + (1 - copies[varied]) / count)
        repeats, covered = effective_repeats(copies, min(counts)), problems / samples.size(cell)
        return DatasetVariance(
            cell.dataset,
            problems,
            covered,
            repeats,
            across=float(across) / problems**2,
            generating=float(generating.sum()) / problems**2,
            one_run=float(one_run.sum()) / problems**2,
            unseen=self._unseen(weights),
            freedom=max(problems - 1, problems * (repeats - 1) * (covered == 1)),
            skew=self._skew(weights, np.sum([term[:, : min(counts)] for term in terms], axis=0)),
        )

    def _skew(self, weights: Weights, answers: Array) -> float:
        """The skewness of token counts, doubled until a reply at the cap is seen, as it errs low then."""
        if any(measure in SHARES for _, measure in weights) or not np.ptp(answers) > 0:
            return 0.0
        deviations = answers - answers.mean()
        squares = deviations * deviations
        skew = float((squares * deviations).mean() / squares.mean() ** 1.5)
        # The runs whose long replies lie in the longer tail.
        runs = [
            (self.samples.by_cell[cell], name)
            for (cell, name), weight in weights.items()
            if weight * skew > 0
        ]
        return skew * (1 + any(run.measures[name].max() < run.highest(name) for run, name in runs))

    def _unseen(self, weights: Weights) -> float:
        """The variance to allow for unseen answers, such as a first disagreement or a very long reply.

        Half an answer's variance allows for it (Agresti and Min, 2005): that of a changed grade in each
        run, and what a longer reply than any seen would add in the run where it would weigh most.
        """
        grades, lengths = 0.0, 0.0
        for (cell, measure), weight in weights.items():
            if measure not in SHARES:
                sample = self.samples.by_cell[cell]
                seen = sample.measures[measure].max()
                lengths = max(
                    lengths, weight**2 * (min(LONG_REPLY * seen, sample.highest(measure)) ** 2 - seen**2) / 2
                )
            else:
                grades += (weight * 100) ** 2 / 2
        return grades + lengths


def degrees_of_freedom(shares: Sequence[tuple[float, float]]) -> float:
    """Satterthwaite's degrees of freedom for a sum of variances, each with its own degrees."""
    spread = sum(variance**2 / max(freedom, 1) for variance, freedom in shares)
    return sum(variance for variance, _ in shares) ** 2 / spread if spread > 0 else 1.0


def _spread(values: Array) -> Array:
    """Each problem's term of the unbiased variance."""
    return np.asarray((values - values.mean()) ** 2 * len(values) / max(len(values) - 1, 1))
