"""Asks for answers in stages, until a claim is decided or its budget is spent."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from hrbench.claims.reading import Claim
from hrbench.errors import InputError, nearest
from hrbench.results.stopping import Draws
from hrbench.verify.outcomes import Judge, Verdict
from hrbench.verify.settling.allocation import PILOT, Progress, allocate, doubts, progress_of
from hrbench.verify.settling.budget import MOST_PASSES, Budget
from hrbench.verify.stats.bootstrap import FEWEST_PROBLEMS, Bootstrap
from hrbench.verify.stats.samples import Samples
from hrbench.verify.stats.sequential import schedule
from hrbench.verify.stats.significance import Scope, Standard

PILOT_LEVEL = 0.001
"""The first answers are not looked at. This is for someone who verifies a folder that was left there."""

Answer = Callable[[Draws, float], Samples]
"""Gives the results of all these draws, with the measure `COST`. It is told the level of the coming look."""


@dataclass(frozen=True)
class Rule:
    claim: Claim
    budget: Budget
    scope: Scope


@dataclass(frozen=True)
class Stage:
    """A look. It has the draws of the one before if the budget has not yet grown by another step."""

    draws: Draws
    samples: Samples
    standard: Standard
    verdict: Verdict
    tokens: float
    pass_tokens: float
    ended: str | None
    """Why it is the last."""


def decidable(ids: Sequence[str], claims: Sequence[Claim]) -> list[Claim]:
    known = {claim.id: claim for claim in claims}
    for id in ids:
        if id not in known:
            raise InputError(f"--claim: the reference has no '{id}'. {nearest(id, known)}")
        if known[id].predicate is None:
            raise InputError(f"--claim: no results can decide {id}. {known[id].undecidable}")
    return [known[id] for id in ids]


def pilot(budget: Budget, sizes: Mapping[str, int | None], dearest: float) -> Draws:
    """`dearest` is the most that one problem of each dataset can cost in all the runs together."""

    def problems(size: int) -> int:
        if budget.passes:
            return min(max(int(budget.passes * size), FEWEST_PROBLEMS), PILOT, size)
        return min(max(int(budget.in_tokens(0) / max(dearest, 1)), 2), PILOT, size)

    return {id: (problems(size) if size else problems(10 * PILOT), 1) for id, size in sizes.items()}


def stages(rule: Rule, draws: Draws, answer: Answer) -> Iterator[Stage]:
    """From the `pilot`. A stage is whole before it is looked at, since the easy problems finish first."""
    claim, budget = rule.claim, rule.budget
    assert claim.predicate
    level, looks, stage = PILOT_LEVEL, None, None
    samples = answer(draws, level)
    cells, quantities = samples.needs(claim.quantities()), claim.quantities()
    while True:
        standard = Standard(rule.scope, level, staged=True)
        if lack := samples.lacks(quantities):
            spent = (stage.tokens, stage.pass_tokens) if stage else (0, 0)
            yield Stage(draws, samples, standard, "missing", *spent, lack)
            return
        if stage is None or samples is not stage.samples:
            judge, progress = Judge(Bootstrap(samples), standard), progress_of(samples, cells)
            outcome = judge.outcome(claim.predicate)
        draws = {id: each.draws(each.answers) for id, each in progress.items()}
        tokens = sum(each.answers * each.cost for each in progress.values())
        pass_tokens = sum(each.size * each.cost for each in progress.values())
        limit = min(budget.in_tokens(pass_tokens), MOST_PASSES * pass_tokens)
        if looks is None:
            looks = schedule(round(budget.passes or limit / max(pass_tokens, 1), 2) or 0.01).copy()
        else:
            verdict = outcome.verdict(level, level)
            ended = _why_end(verdict, progress) if verdict != "inconclusive" or not looks else None
            yield (stage := Stage(draws, samples, standard, verdict, tokens, pass_tokens, ended))
            if ended:
                return
        doubt = doubts(outcome, judge, level) or dict.fromkeys(progress, 1.0)
        share, level = looks.pop(0)
        if (more := allocate(progress, doubt, share * limit, limit)) != draws:
            draws, samples = more, answer(more, level)


def _why_end(verdict: Verdict, progress: Mapping[str, Progress]) -> str:
    if verdict != "inconclusive":
        return "It stopped at its verdict."
    if not all(each.after(each.answers) for each in progress.values()):
        return "Nearly all repeats gave the same replies again, which says nothing new, so no more were paid for."
    return "It stopped at its budget."
