"""Decides whether each claim holds."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from hrbench.claims.predicates import Comparison, Group
from hrbench.claims.quantities import Quantity
from hrbench.claims.reading import Claim
from hrbench.verify.stats.bootstrap import FEWEST_PROBLEMS, Bootstrap, Estimate
from hrbench.verify.stats.samples import failures_note
from hrbench.verify.stats.significance import ALPHA, holm_level

Verdict = Literal["holds", "contradicted", "inconclusive", "missing"]
ONE_SIDED = ALPHA / 2
SHOWN = 4


@dataclass(frozen=True)
class Outcome:
    """What the results say of a comparison, or of a group of them."""

    node: Comparison | Group
    p_for: float
    p_against: float
    members: tuple["Outcome", ...] = ()
    same_generations: bool = False

    def verdict(self, level_against: float = ONE_SIDED) -> Verdict:
        if self.p_against < level_against:
            return "contradicted"
        return "holds" if self.p_for < ONE_SIDED else "inconclusive"

    def leaves(self) -> Iterator["Outcome"]:
        if not self.members:
            yield self
        for member in self.members:
            yield from member.leaves()

    def deciding(self) -> Iterator["Outcome"]:
        """The comparisons that it rests on: all that are required, and the best of any alternatives."""
        if not self.members:
            yield self
        elif isinstance(self.node, Group) and self.node.join == "any":
            yield from min(self.members, key=lambda member: (member.p_for, -member.p_against)).deciding()
        else:
            for member in self.members:
                yield from member.deciding()


@dataclass(frozen=True)
class Measured:
    """A comparison's two sides, and the first minus the second."""

    comparison: Comparison
    left: float
    right: float
    difference: Estimate


@dataclass(frozen=True)
class ClaimVerdict:
    claim: Claim
    verdict: Verdict
    parts: Sequence[tuple[tuple[str, ...], Verdict]] = ()
    """The verdict of each labelled part, such as a model or a variant."""
    comparisons: Sequence[Measured] = ()
    """Those that decide it, the least favourable first."""
    reported: Mapping[Quantity, float] = field(default_factory=dict)
    partial: bool = False
    notes: tuple[str, ...] = ()
    failed: int = 0
    """The failed problems among its runs."""


def judge_claims(claims: Sequence[Claim], bootstrap: Bootstrap) -> list[ClaimVerdict]:
    lacks = [bootstrap.samples.lacks(claim.quantities()) for claim in claims]
    judge = _Judge(bootstrap)
    outcomes = {
        index: judge.outcome(claim.predicate)
        for index, claim in enumerate(claims)
        if claim.predicate and not lacks[index]
    }
    # A contradiction fails the study, so it must also survive a correction over the claims checked together.
    level = holm_level([outcome.p_against for outcome in outcomes.values()], ONE_SIDED)
    return [
        ClaimVerdict(claim, "missing", notes=(lack,))
        if lack
        else _verdict(claim, outcomes.get(index), level, bootstrap)
        for index, (claim, lack) in enumerate(zip(claims, lacks, strict=True))
    ]


class _Judge:
    def __init__(self, bootstrap: Bootstrap) -> None:
        self._bootstrap = bootstrap
        self._same: dict[frozenset[Quantity], bool] = {}

    def outcome(self, node: Comparison | Group) -> Outcome:
        if isinstance(node, Comparison):
            if self._same_generations(frozenset(quantity for _, quantity in node.terms)):
                return Outcome(node, 1.0, 1.0, same_generations=True)
            possible = [self._bootstrap, *self._bootstrap.extremes(node.terms)]
            estimates = [each.estimate(node.terms, node.offset) for each in possible]
            return Outcome(
                node,
                max(each.p_above_zero() for each in estimates),
                max(replace(each, value=-each.value).p_above_zero() for each in estimates),
            )
        members = tuple(self.outcome(member) for member in node.members)
        p_for, p_against = [each.p_for for each in members], [each.p_against for each in members]
        # That every one is true needs no correction. That at least one is needs the first step of Holm's.
        return Outcome(
            node,
            min(len(members) * min(p_for), 1.0) if node.join == "any" else max(p_for),
            min(len(members) * min(p_against), 1.0) if node.join == "all" else max(p_against),
            members,
        )

    def _same_generations(self, quantities: frozenset[Quantity]) -> bool:
        """Whether it sets methods against each other that are one and the same run."""
        if quantities not in self._same:
            samples = self._bootstrap.samples
            runs = [
                list(cells)
                for _, cells in itertools.groupby(
                    sorted(samples.needs(quantities)), key=lambda cell: cell[:2]
                )
            ]
            self._same[quantities] = len(runs) > 1 and all(
                len(other) == len(runs[0]) and all(map(samples.same_generations, runs[0], other))
                for other in runs[1:]
            )
        return self._same[quantities]


def _verdict(claim: Claim, outcome: Outcome | None, level: float, bootstrap: Bootstrap) -> ClaimVerdict:
    samples = bootstrap.samples
    cells = samples.needs(claim.quantities())
    notes = list(dict.fromkeys(run.flag for cell in cells for run in samples.planned[cell] if run.flag))
    verdict = ClaimVerdict(
        claim,
        "inconclusive",
        reported={quantity: float(bootstrap.draws(quantity)[0]) for quantity in claim.reports},
        partial=samples.is_partial(claim.quantities()),
        failed=samples.failed(cells),
    )
    notes += sorted(set(filter(None, map(samples.left_out, claim.quantities()))))
    if verdict.failed:
        notes.append(failures_note(verdict.failed))
    if outcome is None:
        return replace(verdict, notes=tuple(notes))
    if outcome.verdict(level) == "inconclusive":
        copies = [quantity for leaf in outcome.leaves() if leaf.same_generations for quantity in _of(leaf)]
        if copies:
            methods = ", ".join(sorted({cell[1] for cell in samples.needs(copies)}))
            notes.append(
                f"Runs made of the same generations cannot be told apart, and it compares some: {methods}."
            )
        if min(samples.by_cell[cell].problems for cell in cells) < FEWEST_PROBLEMS:
            notes.append(f"A comparison needs at least {FEWEST_PROBLEMS} problems of each dataset.")
    if any(method in samples.baselines.trained_from for _, method, _ in cells):
        notes.append("Trained methods also vary with their training seed, which the intervals leave out.")
    weakest = sorted(outcome.deciding(), key=lambda leaf: leaf.p_against)
    shown = dict.fromkeys(leaf.node for leaf in weakest if isinstance(leaf.node, Comparison))
    return replace(
        verdict,
        verdict=outcome.verdict(level),
        parts=list(_parts(outcome, level)),
        comparisons=[_measured(node, bootstrap) for node in itertools.islice(shown, SHOWN)],
        notes=tuple(notes),
    )


def _of(leaf: Outcome) -> list[Quantity]:
    return [quantity for _, quantity in leaf.node.terms] if isinstance(leaf.node, Comparison) else []


def _parts(outcome: Outcome, level: float) -> Iterator[tuple[tuple[str, ...], Verdict]]:
    if isinstance(outcome.node, Group) and outcome.node.join != "any" and len(outcome.members) > 1:
        # Picking the worst of several parts is a multiple comparison, as it is for the claim.
        for member in outcome.members:
            if isinstance(member.node, Group) and member.node.label:
                yield (
                    member.node.label,
                    member.verdict(level / (len(outcome.members) if outcome.node.join == "all" else 1)),
                )


def _measured(comparison: Comparison, bootstrap: Bootstrap) -> Measured:
    left = sum(weight * float(bootstrap.draws(quantity)[0]) for weight, quantity in comparison.left)
    terms = [*comparison.left, *((-weight, quantity) for weight, quantity in comparison.right)]
    difference = bootstrap.estimate(terms, -comparison.constant)
    if not comparison.is_relative:
        # The interval that was tested, which is the one at the margin.
        difference = replace(difference, error=bootstrap.estimate(comparison.terms, comparison.offset).error)
    return Measured(comparison, left, left - difference.value, difference)
