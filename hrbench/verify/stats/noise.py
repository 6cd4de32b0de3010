"""How far a faithful rerun may land from a published value.

Both use the same problems, so the noise is that of generating, and the published run has it too.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from hrbench.claims.quantities import Cell, Form, Quantity
from hrbench.verify.stats.bootstrap import FEWEST_PROBLEMS, Bootstrap, Estimate
from hrbench.verify.stats.samples import Array, Samples
from hrbench.verify.stats.significance import Z

FEW_CHANGES = 20
"""Below this many expected changes of grade, the test allows for their being whole numbers."""


@dataclass(frozen=True)
class Noise:
    half_width: float | None
    """Of the 95% range of a faithful rerun minus the published value. None if it cannot be told."""
    p: float
    """How often a faithful rerun would be at least this far off."""
    basis: str


def measure_noise(bootstrap: Bootstrap, quantity: Quantity, published: float) -> Noise:
    """`published` is the value nearest to ours among those that the printed one may stand for."""
    own = [bootstrap.samples.by_cell[cell] for cell in bootstrap.samples.cells(quantity)]
    if any(sample.problems < (FEWEST_PROBLEMS if sample.partial else 2) for sample in own):
        return Noise(None, 1.0, "too few problems")
    if quantity.kind.measure == "tokens":
        return _token_noise(bootstrap, quantity, published)
    return _share_noise(bootstrap, quantity, published)


def _share_noise(bootstrap: Bootstrap, quantity: Quantity, published: float) -> Noise:
    """A score test: the variance is taken where the two runs would lie if they were draws of one thing."""
    samples, measure = bootstrap.samples, quantity.kind.measure
    own = samples.cells(quantity)
    scale = 100.0
    if quantity.kind.form is Form.RELATIVE_GAIN:
        scale *= 100 / bootstrap.level(samples.cells(quantity, quantity.baseline), measure)[0]
    gap = (float(bootstrap.draws(quantity)[0]) - published) / scale
    cells = own if quantity.baseline is None else own + samples.cells(quantity, quantity.baseline)
    variance, changes, bases = 0.0, 0.0, set()
    for cell in cells:
        values, sample = samples.values(cell, measure), samples.by_cell[cell]
        assert values is not None
        problems, repeats = values.shape
        whole = (sample.population or math.inf) if sample.partial else problems
        theirs = 1 / (1 + values.size / whole) if math.isfinite(whole) else 1.0
        share = values.mean() / 100 - (gap * theirs if quantity.baseline is None else 0)
        # No errors seen does not mean that none can occur. This is the centre of Wilson's interval there.
        least = Z**2 / 2 / (values.size + (whole if math.isfinite(whole) else problems) + Z**2)
        share = min(max(share, least), 1 - least)
        bound = 2 * share * (1 - share)
        changing, basis = _changing(samples, cell, measure, bound)
        generating = changing / 2 * (1 / whole + 1 / (problems * repeats))
        choosing = (1 - problems / whole) / 2 / problems
        # `changing` errs high. If in truth no grade changes, repeats of a subset tell no more than one run.
        variance += max(generating + choosing * (bound - changing), choosing * bound)
        changes += changing * problems
        bases.add(basis)
    error = math.sqrt(variance) / len(own)
    step = 1 / (2 * len(own) * min(bootstrap.sizes(quantity))) if changes < FEW_CHANGES else 0
    p = 2 * special.ndtr(-max(abs(gap) - step, 0) / error)
    return Noise(Z * error * scale, float(p), ", ".join(sorted(bases)))


def _changing(samples: Samples, cell: Cell, measure: str, bound: float) -> tuple[float, str]:
    """The share of problems that change between two runs, which is at most `bound`, and how it is known."""
    model, method, dataset = cell
    if (measured := _from_repeats(samples, cell, measure)) is not None:
        return min(measured, bound), "repeats"
    # Full-Think's long replies part ways the most, so its repeats are a safe guide to the model's other runs.
    guide = (model, samples.stand_in(model, samples.baselines.think), dataset)
    if measure == "accuracy" and method not in samples.baselines.trained_from and guide in samples.by_cell:
        measured = _from_repeats(samples, guide, measure)
        if measured is not None:
            share = samples.by_cell[guide].measures[measure].mean() / 100
            return min(
                max(measured, bound * measured / (2 * share * (1 - share))), bound
            ), "Full-Think's repeats"
    return bound, "upper bound"


def _from_repeats(samples: Samples, cell: Cell, measure: str) -> float | None:
    values = samples.values(cell, measure)
    if values is None or values.shape[1] < 2:
        return None
    problems, repeats = values.shape
    changing = 2 * float((values / 100).var(axis=1, ddof=1).mean())
    if changing == 0:
        return None
    # A reply that came out the same each time here would not on other hardware, so it gets the bound.
    copied = float((np.ptp(samples.by_cell[cell].measures["tokens"], axis=1) == 0).mean())
    share = float(values.mean()) / 100
    unseen = copied * 2 * share * (1 - share) if copied < 1 else 0
    # Few changes may have been seen by luck, so two more are added to those counted.
    return float(changing + unseen + 2 / (repeats - 1) / problems)


def _token_noise(bootstrap: Bootstrap, quantity: Quantity, published: float) -> Noise:
    """On the log of the mean, or of the ratio of two means."""
    samples = bootstrap.samples
    reduces = quantity.kind.form is Form.REDUCTION

    def logarithm(values: Array) -> Array:
        positive: Array = np.maximum(1 - values / 100 if reduces else values, 1e-9)
        return np.log(positive)

    ours = logarithm(bootstrap.draws(quantity))
    theirs = logarithm(bootstrap.draws(quantity, one_run=True))[1:].var()
    if quantity.baseline is not None:
        sides = samples.cells(quantity), samples.cells(quantity, quantity.baseline)
        if any(samples.share_generations(*pair) for pair in zip(*sides, strict=True)):
            # What cancels here, because both runs use one generation, was drawn twice for the paper.
            levels = [bootstrap.level(cells, "tokens", one_run=True)[1:] for cells in sides]
            theirs = sum(np.log(np.maximum(level, 1e-9)).var() for level in levels)
    gap = abs(float(ours[0] - logarithm(np.array([published]))[0]))
    estimate = Estimate(gap, math.sqrt(ours[1:].var() + theirs), min(bootstrap.sizes(quantity)) - 1)
    if not estimate.half_width < 20:
        return Noise(None, 1.0, "too few problems")
    half_width = math.exp(ours[0]) * math.sinh(estimate.half_width) * (100 if reduces else 1)
    return Noise(half_width, 2 * estimate.p_above_zero(), "bootstrap")
