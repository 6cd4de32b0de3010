"""Decides whether each reference number is reproduced."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Literal

from scipy import special

from hrbench.claims.quantities import METRICS, show
from hrbench.reference.table import Number
from hrbench.stats.intervals import Estimator
from hrbench.stats.noise import BOUND, Noise, measure_noise
from hrbench.stats.sample import NEARLY_ALL
from hrbench.stats.samples import NEEDS_ROWS, Failures, Samples
from hrbench.stats.significance import ALPHA, holm_level
from hrbench.text.blocks import counted
from hrbench.verify.inconclusive import FAILED, GREEDY

Verdict = Literal["reproduced", "differs", "inconclusive", "missing"]
SUSPECTS = ("cut_off", "unanswered", "escalated")
MOST_REPEATS = 100


@dataclass(frozen=True)
class NumberVerdict:
    number: Number
    verdict: Verdict
    observed: float | None = None
    noise: Noise | None = None
    partial: bool = False
    notes: tuple[str, ...] = ()
    failed: Failures = field(default_factory=Failures)
    unseen: float = math.inf
    """The largest true difference from the published value that the results do not rule out."""
    reason: str = ""
    """Why the verdict is inconclusive, and what would settle it. This is also the last note."""

    @property
    def tolerance(self) -> float:
        return self.number.tolerance(self.observed)

    @property
    def within_tolerance(self) -> bool:
        return self.observed is not None and self.number.admits(self.observed)


def judge_numbers(numbers: Sequence[Number], estimator: Estimator) -> list[NumberVerdict]:
    verdicts = [_measure(number, estimator) for number in numbers]
    level = holm_level([each.noise.p for each in verdicts if each.noise], ALPHA)
    beyond = [
        each.noise is not None and each.noise.p < level and not (each.within_tolerance or each.number.doubt)
        for each in verdicts
    ]
    missed = {(each.number.statement, each.number.quantity.method) for each in compress(verdicts, beyond)}
    judged = []
    for each, is_beyond in zip(verdicts, beyond, strict=True):
        # A value that may be about either of two methods differs only if it fits neither.
        differs = is_beyond and all((each.number.statement, id) in missed for id in each.number.alternatives)
        own = replace(each, verdict="differs") if differs else each
        reason = _why_open(own, level, estimator.samples) if own.verdict == "inconclusive" else ""
        notes = (*own.notes, *_notes(own, estimator), *filter(None, [reason]))
        judged.append(replace(own, reason=reason, notes=notes))
    return judged


def _why_open(verdict: NumberVerdict, level: float, samples: Samples) -> str:
    number, noise = verdict.number, verdict.noise
    runs = {cell: samples.by_cell[cell] for cell in samples.needs([number.quantity])}
    if samples.bias(number.quantity):
        return (
            "These problems are no random part of the reference's, so no number of repeats would settle it."
        )
    if number.doubt and not verdict.within_tolerance:
        return "The published value is in doubt, so no number of repeats would make it differ."
    if verdict.partial:
        left = {cell.dataset: (run.population or math.inf) - run.problems for cell, run in runs.items()}
        rest = f"{total:,} problems" if math.isfinite(total := sum(left.values())) else "problems"
        return f"It rests on a part of the problems. It takes the other {rest} to reproduce it."
    if verdict.failed.answers and (verdict.within_tolerance or (noise and noise.p == 1)):
        return FAILED
    if noise is None or noise.half_width is None:
        few = "There are too few problems to tell the noise. It takes more problems, and no repeats."
        return samples.why_unbounded([number.quantity]) or few
    if noise.p < level:
        return "It misses, but the other variant fits. No number of repeats tells which one is meant."
    cause = "It misses by more than the tolerance, but by no more than noise explains"
    cause += ", once that is corrected for the numbers checked together." if noise.p < ALPHA else "."
    miss = abs(number.value.distance(verdict.observed or 0))
    if number.quantity.kind.measure == "tokens" and miss > noise.half_width and noise.p >= ALPHA:
        cause = "It misses by more than the tolerance and the noise, but rare long replies could do that."
    if any(map(samples.description.is_greedy, runs)):
        return f"{cause} {GREEDY}"
    if samples.summary:
        return f"{cause} {NEEDS_ROWS}"
    repeats = min(run.repeats for run in runs.values())
    if repeats > 1 and all(run.copies.mean() >= NEARLY_ALL for run in runs.values()):
        return f"{cause} The repeats gave the same replies, so no number of them would settle it."
    if BOUND in noise.basis and repeats == 1:
        return (
            f"{cause} That noise is an upper bound. About 2 more repeats would measure it, and may settle it."
        )
    # The variance goes as 1/R + 1/K, of which R is the number of published runs.
    theirs = 1 / number.repeats
    room = (theirs + 1 / repeats) * (special.ndtri(noise.p / 2) / special.ndtri(level / 2)) ** 2 - theirs
    if room < 1 / (repeats + MOST_REPEATS):
        if number.repeats == 1:
            cause += " The published value is taken for one run, unless its reference gives `repeats`."
        return f"{cause} The published run's own noise is enough, so no number of repeats would settle it."
    more = max(math.ceil(1 / room) - repeats, 1)
    return f"{cause} If the miss stays, about {counted(more, 'more repeat')} would settle it."


def _measure(number: Number, estimator: Estimator) -> NumberVerdict:
    samples, quantity = estimator.samples, number.quantity
    if lack := samples.lacks([quantity]):
        note = f"{number.origin}: {number.unknown}" if number.unknown else lack
        return NumberVerdict(number, "missing", notes=(note,))
    observed = estimator.value(quantity)
    if not math.isfinite(observed):
        return NumberVerdict(number, "missing", notes=("Its baseline is zero, so it has no value.",))
    ends = [(each, each.value(quantity)) for each in estimator.extremes([(1.0, quantity)])]
    low, high = number.value.bounds
    noise, *at_ends = (
        measure_noise(each, quantity, min(max(value, low), high), number.repeats)
        for each, value in [(estimator, observed), *ends]
        if math.isfinite(value)
    )
    values = [observed, *(value for _, value in ends)]
    fitting = list(map(number.admits, values))
    unbounded = samples.bias(quantity) or not math.isfinite(sum(values))
    reach = math.inf if unbounded else noise.reach
    if ends:
        # The number can differ only if both extremes miss, and on the same side.
        one_side = number.value.distance(ends[0][1]) * number.value.distance(ends[1][1]) > 0
        noise = replace(
            noise, p=max(each.p for each in (noise, *at_ends)) if one_side and not any(fitting) else 1
        )
    partial, failed = samples.is_partial([quantity]), samples.failures(samples.needs([quantity]))
    span = [f"With them it could be from {' to '.join(show(end, quantity.metric) for _, end in ends)}."]
    return NumberVerdict(
        replace(number, doubt=number.doubt or samples.bias(quantity) or ""),
        "reproduced" if all(fitting) and not partial else "inconclusive",
        observed,
        noise,
        partial,
        notes=(failed.note, *span) if failed.answers else (),
        failed=failed,
        unseen=max(abs(number.value.distance(value + by)) for value in values for by in (-reach, reach)),
    )


def _notes(verdict: NumberVerdict, estimator: Estimator) -> Iterator[str]:
    """What a reader should know beside the verdict and, for a miss, what might explain it."""
    samples, number = estimator.samples, verdict.number
    yield from samples.flags(cells := samples.needs([number.quantity]))
    if verdict.observed is None or verdict.within_tolerance:
        yield from filter(None, [verdict.partial and samples.bias(number.quantity)])
        return
    if number.doubt:
        yield f"A miss shows nothing. {number.doubt}"
    if number.note:
        yield number.note
    if number.alternatives:
        yield "The source does not say which variant it means, so it differs only if all of them do."
    if "single" in number.confidence:
        yield "The value has a single second-hand source, so a miss is no evidence against the paper."
    if {"model", "method"} & set(number.inferred.split()):
        yield f"We inferred its {number.inferred.removesuffix(' and place')}, which the source leaves open."
    if samples.is_trained(number.quantity.method):
        yield "A trained method also varies with its training seed, which the noise leaves out."
    for method in number.quantity.methods():
        shares = [replace(number.quantity, method=method, metric=name) for name in SUSPECTS]
        known = {share.metric: estimator.value(share) for share in shares if not samples.lacks([share])}
        if told := [
            f"{value:.1f}% {METRICS[name].label.removeprefix('share ')}"
            for name, value in known.items()
            if value or name != "escalated"
        ]:
            own = samples.stand_in(number.quantity.model, method)
            shown = info.name if (info := samples.description.methods.get(own)) else own
            yield f"Problems of {shown}: {', '.join(told)}."
    if verdict.verdict == "differs":
        departures = (note for cell in cells for run in samples.planned[cell] for note in run.notes)
        yield from (f"Known departure: {note}" for note in dict.fromkeys(departures))
