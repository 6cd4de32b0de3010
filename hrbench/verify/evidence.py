"""One comparison of a claim as a plain sentence, with the numbers to draw it from."""

import math
from collections.abc import Iterable
from typing import Literal

from hrbench.claims.predicates import Comparison, Term
from hrbench.claims.quantities import METRICS, Form, show
from hrbench.results.names import KINDS, Kind, Names
from hrbench.results.stopping import Evidence
from hrbench.stats.intervals import Estimator
from hrbench.verify.outcomes import ClaimOutcome

ORDER: tuple[Kind, ...] = ("method", "model", "dataset")
FINDINGS = {"holds": "and it is", "contradicted": "and it is not", "inconclusive": "and that is still open"}


def evidence_of(
    leaf: ClaimOutcome, level: float, level_against: float, estimator: Estimator, *, decides: bool
) -> Evidence:
    """The left side if the right is a constant, and otherwise their difference, for tokens as a percentage.

    Each end of the interval is at the level that the verdict asks of it, corrections and failed problems
    included. So a comparison counts for or against the claim just when the interval clears the threshold.
    """
    comparison = leaf.node
    assert isinstance(comparison, Comparison)
    left, right = map(estimator.total, (comparison.left, comparison.right))
    sign, scale = comparison.sign, 1.0
    threshold = -sign * comparison.offset
    if in_percent := comparison.is_relative and len(comparison.right) == 1 and right > 0:
        threshold, scale = sign * comparison.margin, 100 / right
    elif comparison.is_relative and comparison.right:
        threshold = sign * comparison.margin / 100 * right
    least = min(each.low(level) for each in leaf.estimates)
    most = max(each.high(level_against) for each in leaf.estimates)
    estimate, *ends = (threshold + sign * scale * each for each in (leaf.estimates[0].value, least, most))
    ends = [max(end, -100) if in_percent and math.isfinite(end) else end for end in ends]
    possible = comparison.left[0][1].kind.possible
    if len(comparison.terms) == 1 and math.isfinite(least) and possible(threshold) == threshold:
        ends = list(map(possible, ends))
    low, high = min(ends), max(ends)

    metric, unit = ("accuracy", "%") if in_percent else (comparison.metric, _unit(comparison))
    topic, rival = _sides(comparison, estimator.samples.names)
    stated = _gap(estimate, low, high, metric, unit)
    if rival:
        own, other = (show(each, comparison.metric) for each in (left, right))
        stated = f"{own}, against {other} for {rival}. The difference is {stated}"
    claimed: Literal["above", "below"] = "above" if sign > 0 else "below"
    places = 9 if unit == METRICS["cost"].unit else 2
    needed = f"The claim needs it {claimed} {round(threshold, places):z,g}{'%' * (unit == '%')}"
    verdict = leaf.verdict(level, level_against)

    def rounded(value: float) -> float | None:
        return round(value, places + 4) if math.isfinite(value) else None

    return Evidence(
        f"{topic} against {rival}" if rival else topic,
        f"{topic}: {stated}. {needed}, {FINDINGS[verdict]}.",
        rounded(estimate),
        rounded(low),
        rounded(high),
        rounded(threshold),
        claimed,
        unit,
        verdict,
        decides,
    )


def _sides(comparison: Comparison, names: Names) -> tuple[str, str]:
    """What is measured, and what it is set against, which is empty for a constant."""
    quantities = [quantity for _, quantity in comparison.left + comparison.right]
    own = [kind for kind in ORDER if kind == "method" or len({getattr(q, kind) for q in quantities}) > 1]
    first, mixed = quantities[0], len({each.metric for each in quantities}) > 1

    def side(terms: Iterable[Term]) -> str:
        return " minus ".join(
            f"the {each.kind.label} of " * mixed + " on ".join(names.of(each, own)) for _, each in terms
        )

    shared = ", ".join(names.of(first, [kind for kind in KINDS if kind not in own]))
    topic = f"the {first.kind.label} of " * (not mixed) + side(comparison.left)
    return topic[0].upper() + topic[1:] + f" ({shared})" * bool(shared), side(comparison.right)


def _gap(estimate: float, low: float, high: float, metric: str, unit: str) -> str:
    known = math.isfinite(low) and math.isfinite(high)
    interval = f"between {show(low, metric)} and {show(high, metric)}" if known else "with no interval"
    return f"{show(estimate, metric)}{' ' * (unit != '%')}{unit} ({'exactly' if low == high else interval})"


def _unit(comparison: Comparison) -> str:
    kind = comparison.left[0][1].kind
    if kind.is_relative:
        return kind.unit
    return "points" if len(comparison.terms) > 1 or kind.form is Form.GAIN else "%"
