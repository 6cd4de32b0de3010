"""Asks for answers in stages, until a claim is decided or its budget is spent."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from hrbench.claims.reading import Claim
from hrbench.errors import InputError, some
from hrbench.reference.folder import claim_named
from hrbench.results.stopping import PILOT_LEVEL, Draws, Scope
from hrbench.settle.allocation import PILOT, DatasetProgress, allocate, doubts, progress_of
from hrbench.settle.budget import MOST_PASSES, Budget
from hrbench.stats.intervals import FEWEST_PROBLEMS, Estimator
from hrbench.stats.samples import Samples
from hrbench.stats.sequential import schedule
from hrbench.stats.significance import EvidenceStandard
from hrbench.verify.claim_verdicts import OTHER_PROBLEMS, has_other_problems
from hrbench.verify.inconclusive import cases_disagree
from hrbench.verify.outcomes import ClaimJudge, ClaimOutcome, Verdict

Answer = Callable[[Draws, float], Samples]
"""Returns the results of the draws, with the measure `COST`, given the level of the coming look."""


@dataclass(frozen=True)
class Rule:
    claim: Claim
    budget: Budget
    scope: Scope


@dataclass(frozen=True)
class Stage:
    """One stage of a sequential test: the answers so far, and the verdict on them."""

    draws: Draws
    samples: Samples
    standard: EvidenceStandard
    verdict: Verdict
    tokens: float
    pass_tokens: float
    ended: str | None
    """The reason why this stage is the last, or None if it is not."""


def decidable(id: str, claims: Sequence[Claim]) -> Claim:
    if (claim := claim_named(id, claims)).predicate is None:
        raise InputError(f"--claim: {id} is undecidable, so no results can settle it. {claim.undecidable}")
    return claim


def pilot(budget: Budget, sizes: Mapping[str, int | None], dearest: float) -> Draws:
    """The first stage's draws. `dearest` is the most that one problem a dataset costs over all runs."""

    def problems(size: int) -> int:
        if budget.passes:
            return min(max(int(budget.passes * size), FEWEST_PROBLEMS), PILOT, size)
        return min(max(int(budget.in_tokens(0) / max(dearest, 1)), 2), PILOT, size)

    return {id: (problems(size) if size else problems(10 * PILOT), 1) for id, size in sizes.items()}


def stages(rule: Rule, draws: Draws, answer: Answer) -> Iterator[Stage]:
    """Yields each stage from the pilot on. Only whole stages are tested, as easy problems finish first."""
    claim, budget, quantities = rule.claim, rule.budget, rule.claim.quantities()
    assert claim.predicate
    level, spent = PILOT_LEVEL, (0.0, 0.0)
    looks: Iterator[float] | None = None
    while True:
        samples, standard = answer(draws, level), EvidenceStandard(rule.scope, level)
        if lack := samples.lacks(quantities):
            yield Stage(draws, samples, standard, "missing", *spent, lack)
            return
        progress = progress_of(samples, samples.needs(quantities))
        draws = {id: each.draws(each.answers) for id, each in progress.items()}
        more: Draws = draws
        pass_tokens = sum(each.size * each.cost for each in progress.values())
        spent = sum(each.answers * each.cost for each in progress.values()), pass_tokens
        limit = min(budget.in_tokens(pass_tokens), MOST_PASSES * pass_tokens)
        if looks is None:
            if has_other_problems(claim, samples):
                yield Stage(draws, samples, standard, "inconclusive", *spent, OTHER_PROBLEMS)
                return
            shares, level = schedule(round(budget.passes or limit / max(pass_tokens, 1), 2) or 0.01)
            looks = iter(shares)
        judge = ClaimJudge(Estimator(samples), standard)
        outcome = judge.outcome(claim.predicate)
        doubt: Mapping[str, float] = {}
        if not all(each.cost for each in progress.values()):
            looks = iter(())
        while more == draws and _is_open(outcome, standard.level) and (share := next(looks, None)):
            doubt = doubts(outcome, judge, standard.level) or dict.fromkeys(progress, 1.0)
            # A look for which the budget allows no new answers is taken at these.
            if (more := allocate(progress, doubt, share * limit, limit)) == draws:
                standard = replace(standard, level=level)
        ended = _why_end(outcome, standard.level, progress, doubt) if more == draws else None
        yield Stage(draws, samples, standard, outcome.verdict(standard.level, standard.level), *spent, ended)
        if ended:
            return
        draws = more


def _is_open(outcome: ClaimOutcome, level: float) -> bool:
    return outcome.verdict(level, level) == "inconclusive" and not cases_disagree(outcome, level, level)


def _why_end(
    outcome: ClaimOutcome, level: float, progress: Mapping[str, DatasetProgress], doubt: Mapping[str, float]
) -> str:
    if cases_disagree(outcome, level, level):
        return "It stopped because its cases disagree, which no more answers would change."
    if not _is_open(outcome, level):
        return "It stopped at its verdict."
    if free := [id for id, each in progress.items() if not each.cost]:
        return f"It stopped because the answers to {some(free)} have no tokens, so no budget would end it."
    needed = [id for id in progress if doubt.get(id)] or list(progress)
    if not any(progress[id].after(progress[id].answers) for id in needed):
        if most := [id for id in needed if progress[id].worth_repeating]:
            return f"It stopped at {MOST_PASSES} repeats of {some(most)}, which is the most that it buys."
        return (
            f"It stopped because nearly all repeats of {some(needed)} gave the same replies again, which "
            "says nothing new."
        )
    return "It stopped at its budget."
