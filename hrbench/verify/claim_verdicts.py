"""Decides whether each claim holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from hrbench.claims.predicates import Comparison, Group
from hrbench.claims.quantities import Quantity
from hrbench.claims.reading import Claim
from hrbench.results.problem_sets import Part
from hrbench.results.stopping import Evidence
from hrbench.stats.intervals import Estimator
from hrbench.stats.samples import Failures, Samples
from hrbench.stats.significance import EvidenceStandard, holm_level
from hrbench.verify.evidence import evidence_of
from hrbench.verify.inconclusive import why_open
from hrbench.verify.outcomes import ClaimJudge, ClaimOutcome, Verdict

MOST_LISTED = 200
"""The most comparisons listed. A claim with more lists only those that decide it, and says so."""
OTHER_PROBLEMS = (
    "These problems are neither the reference's nor a random part of them, so no number of repeats would "
    "settle it. Run the reference's own datasets, whole or with a limit."
)


@dataclass(frozen=True)
class ClaimVerdict:
    claim: Claim
    verdict: Verdict
    parts: Sequence[tuple[tuple[str, ...], Verdict]] = ()
    """The verdict of each labelled part, such as a model or a variant."""
    comparisons: Sequence[Evidence] = ()
    """The comparisons that decide the claim come first, beginning with the least favourable."""
    reported: Mapping[Quantity, float] = field(default_factory=dict)
    partial: bool = False
    notes: tuple[str, ...] = ()
    failed: Failures = field(default_factory=Failures)
    reason: str = ""
    """Why the claim is inconclusive, and what would settle it."""


def judge_claims(
    claims: Sequence[Claim], estimator: Estimator, standard: EvidenceStandard | None = None
) -> list[ClaimVerdict]:
    lacks = [estimator.samples.lacks(claim.quantities()) for claim in claims]
    judge = ClaimJudge(estimator, standard or EvidenceStandard())
    outcomes = {
        index: judge.outcome(claim.predicate)
        for index, claim in enumerate(claims)
        if claim.predicate and not lacks[index]
    }
    # A contradiction fails the study, so it must also survive a correction over the claims checked together.
    level_against = holm_level([outcome.p_against for outcome in outcomes.values()], judge.standard.level)
    return [
        ClaimVerdict(claim, "missing", notes=(lack,))
        if lack
        else _verdict(claim, outcomes.get(index), level_against, judge)
        for index, (claim, lack) in enumerate(zip(claims, lacks, strict=True))
    ]


def has_other_problems(claim: Claim, samples: Samples) -> bool:
    """True if the problems were chosen or differ from the reference's. A declared replacement may differ."""
    quantities, datasets = claim.quantities(), samples.description.datasets
    cells = samples.needs(quantities)
    if any(samples.problem_sets[cell].part is Part.CHOSEN for cell in cells):
        return True
    is_replaced = any(datasets[cell.dataset].replaced_by for cell in cells)
    return not is_replaced and any(map(samples.bias, quantities))


def _verdict(
    claim: Claim, outcome: ClaimOutcome | None, level_against: float, judge: ClaimJudge
) -> ClaimVerdict:
    samples, levels = judge.samples, (judge.standard.level, level_against)
    cells = samples.needs(claim.quantities())
    verdict = ClaimVerdict(
        claim,
        "inconclusive",
        reported={quantity: judge.estimator.value(quantity) for quantity in claim.reports},
        partial=samples.is_partial(claim.quantities()),
        failed=samples.failures(cells),
    )
    notes = samples.flags(cells) + sorted(set(filter(None, map(samples.bias, claim.quantities()))))
    if verdict.failed.answers:
        notes.append(verdict.failed.note)
    if outcome is None:
        return replace(verdict, notes=tuple(notes))
    leaves = {each[0].node: each for each in outcome.leaves(*levels)}
    exact = [node for node, (leaf, *_) in leaves.items() if leaf.exact and isinstance(node, Comparison)]
    if copies := samples.needs(quantity for node in exact for _, quantity in node.terms):
        methods = ", ".join(sorted({cell.method for cell in copies}))
        notes.append(
            f"Some runs that it compares must have the same generations ({methods}). Their difference is "
            "exactly zero, so the margin alone decides."
        )
    if any(samples.is_trained(method) for _, method, _ in cells):
        notes.append("Trained methods also vary with their training seed, which the intervals leave out.")
    ranked = sorted(outcome.deciding(), key=lambda leaf: leaf.p_against)
    deciding = dict.fromkeys(leaf.node for leaf in ranked)
    listed = {**deciding, **leaves}
    if len(listed) > max(MOST_LISTED, len(deciding)):
        notes.append(
            f"Of its alternatives only the best are listed, and {len(listed) - len(deciding):,} are not."
        )
        listed = {**deciding}
    evidence = (evidence_of(*leaves[node], judge.estimator, decides=node in deciding) for node in listed)
    verdict = replace(verdict, comparisons=list(dict.fromkeys(evidence)), notes=tuple(notes))
    if has_other_problems(claim, samples):
        return replace(verdict, reason=OTHER_PROBLEMS)
    found = outcome.verdict(*levels)
    parts = [
        (member.node.label, member.verdict(*outcome.member_levels(*levels)))
        for member in (outcome.members if outcome.join != "any" and len(outcome.members) > 1 else ())
        if isinstance(member.node, Group) and member.node.label
    ]
    reason = why_open(outcome, cells, judge, level_against) if found == "inconclusive" else ""
    return replace(verdict, verdict=found, parts=parts, reason=reason)
