"""How far a faithful rerun may land from a published value.

Both use the same problems, so the noise is that of generating, and the published run has it too.
"""

import math
from dataclasses import dataclass

from hrbench.claims.quantities import SHARES, Cell, Form, Quantity
from hrbench.stats.bootstrap import FEWEST_PROBLEMS, Bootstrap, Estimate
from hrbench.stats.identical_repeats import effective_repeats
from hrbench.stats.samples import Samples
from hrbench.stats.significance import Z
from hrbench.stats.variance import Variances, degrees_of_freedom

FEW_CHANGES = 20
"""Below this many expected changes of grade, the test allows for their being whole numbers."""
PRIOR_CHANGES = 2
"""The weight of the prior against a run's own repeats, as a number of observed changes of grade."""
MOST_FREEDOM = 10
"""The most degrees of freedom for token noise measured from repeats. Real reruns stray further than
independent replies would, since the replies of one run tend to be long or short together."""
BOUND = "upper bound"


@dataclass(frozen=True)
class Noise:
    half_width: float | None
    """Half the 95% range of a faithful rerun minus the published value. None if it is unknown."""
    p: float
    """How often a faithful rerun would be at least this far off."""
    basis: str


def measure_noise(bootstrap: Bootstrap, quantity: Quantity, published: float) -> Noise:
    """The rerun noise of a quantity. `published` is the end of the rounding range nearest to our value."""
    own = [bootstrap.samples.by_cell[cell] for cell in bootstrap.samples.cells(quantity)]
    if any(sample.problems < (FEWEST_PROBLEMS if sample.partial else 2) for sample in own):
        return Noise(None, 1.0, "too few problems")
    if quantity.kind.measure not in SHARES:
        return _token_noise(bootstrap, quantity, published)
    return _share_noise(bootstrap, quantity, published)


def _share_noise(bootstrap: Bootstrap, quantity: Quantity, published: float) -> Noise:
    """The noise of a share, by a score test: the variance is taken at the two runs' pooled share."""
    samples, measure = bootstrap.samples, quantity.kind.measure
    own = samples.cells(quantity)
    scale = 100.0
    if quantity.kind.form is Form.RELATIVE_GAIN:
        scale *= 100 / bootstrap.level(samples.cells(quantity, quantity.baseline), measure)[0]
    gap = (float(bootstrap.draws(quantity)[0]) - published) / scale
    cells = own if quantity.baseline is None else own + samples.cells(quantity, quantity.baseline)
    variance, changes, bases = 0.0, 0.0, set()
    counted: list[tuple[float, float]] = []
    for cell in cells:
        values, sample = samples.values(cell, measure), samples.by_cell[cell]
        assert values is not None
        problems, repeats = len(values), effective_repeats(sample.copies, values.shape[1])
        whole = (sample.population or math.inf) if sample.partial else problems
        theirs = 1 / (1 + problems * repeats / whole) if math.isfinite(whole) else 1.0
        share = values.mean() / 100 - (gap * theirs if quantity.baseline is None else 0)
        # No errors seen does not mean that none can occur. This is the centre of Wilson's interval there.
        least = Z**2 / 2 / (problems * repeats + (whole if math.isfinite(whole) else problems) + Z**2)
        share = min(max(share, least), 1 - least)
        bound = 2 * share * (1 - share)
        changing, basis = _changing(samples, cell, measure, bound)
        generating = changing / 2 * (1 / whole + 1 / (problems * repeats))
        choosing = (1 - problems / whole) / 2 / problems
        # `changing` errs high. If in truth no grade changes, repeats of a subset tell no more than one run.
        variance += max(generating + choosing * (bound - changing), choosing * bound)
        changes += changing * problems
        if basis == "repeats":
            counted.append((generating, 2 * (changing * problems * (repeats - 1) + PRIOR_CHANGES)))
        bases.add(basis)
    error = math.sqrt(variance) / len(own)
    step = 1 / (2 * len(own) * min(bootstrap.sizes(quantity))) if changes < FEW_CHANGES else 0
    # A noise that rests on a few counted changes is itself uncertain.
    rest = variance - sum(each for each, _ in counted)
    freedom = degrees_of_freedom([*counted, (rest, math.inf)]) if counted else math.inf
    estimate = Estimate(max(abs(gap) - step, 0), error, freedom)
    return Noise(estimate.half_width * scale, 2 * estimate.p_above_zero(), ", ".join(sorted(bases)))


def _changing(samples: Samples, cell: Cell, measure: str, bound: float) -> tuple[float, str]:
    """The share of problems that change between two runs, which is at most `bound`, and how it is known."""
    model, method, dataset = cell
    prior, basis = bound, BOUND
    # Full-Think's long replies part ways the most, so its repeats are a safe guide to the model's other runs.
    guide = (model, samples.stand_in(model, samples.baselines.think), dataset)
    if (
        measure == "accuracy"
        and guide != cell
        and guide in samples.by_cell
        and not samples.is_trained(method)
    ):
        share = samples.by_cell[guide].measures[measure].mean() / 100
        its_bound = 2 * share * (1 - share)
        if its_bound and (measured := _from_repeats(samples, guide, measure, its_bound)) is not None:
            prior, basis = min(max(measured, bound * measured / its_bound), bound), "Full-Think's repeats"
    measured = _from_repeats(samples, cell, measure, prior)
    return (prior, basis) if measured is None else (min(measured, bound), "repeats")


def _from_repeats(samples: Samples, cell: Cell, measure: str, prior: float) -> float | None:
    """The share of grades that change between repeats, shrunk towards `prior`. None if no repeats differ."""
    values, copies = samples.values(cell, measure), samples.by_cell[cell].copies
    if values is None or values.shape[1] < 2 or not (varied := copies < 1).any():
        return None
    changing = 2 * (values[varied] / 100).var(axis=1, ddof=1) / (1 - copies[varied])
    comparisons = 1 / (copies[varied] + (1 - copies[varied]) / values.shape[1]) - 1
    counted = (changing @ comparisons + PRIOR_CHANGES) / (comparisons.sum() + PRIOR_CHANGES / prior)
    # A reply that came out the same each time here would not on other hardware, so it keeps the prior.
    return float(varied.mean() * counted + (1 - varied.mean()) * prior)


def _token_noise(bootstrap: Bootstrap, quantity: Quantity, published: float) -> Noise:
    """The noise of a token count, tested on the log of the mean or of the ratio of two means."""
    samples, variances = bootstrap.samples, Variances(bootstrap.samples)
    reduces = quantity.kind.form is Form.REDUCTION
    ours, theirs = (
        max(1 - value / 100 if reduces else value, 1e-9) for value in (variances.value(quantity), published)
    )
    scale = ours * (100 if reduces else 1)
    weights = variances.weights([(1 / scale, quantity)])
    parts = apart = variances.parts(weights)
    if quantity.baseline is not None:
        sides = samples.cells(quantity), samples.cells(quantity, quantity.baseline)
        if any(samples.share_generations(*pair) for pair in zip(*sides, strict=True)):
            # What cancels here, because both runs use one generation, was drawn twice for the paper.
            apart = [part for key, weight in weights.items() for part in variances.parts({key: weight})]
    shares = [
        *((part.variance("benchmark"), part.freedom) for part in parts),
        *((part.one_run * (part.covered or 1), part.freedom) for part in apart),
    ]
    # Both sides are estimated from the same replies, so together they have no more freedom than one.
    freedom = degrees_of_freedom(shares[len(parts) :])
    if any(part.measured for part in parts):
        freedom = min(freedom, MOST_FREEDOM)
    estimate = Estimate(abs(math.log(ours / theirs)), math.sqrt(sum(each for each, _ in shares)), freedom)
    if not estimate.half_width < 20:
        return Noise(None, 1.0, "too few problems")
    basis = ", ".join(sorted({"repeats" if part.measured else BOUND for part in parts}))
    return Noise(scale * math.sinh(estimate.half_width), 2 * estimate.p_above_zero(), basis)
