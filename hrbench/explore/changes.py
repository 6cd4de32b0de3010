"""How the reference's numbers and claims fare in one set of results, and in another."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from hrbench.claims.quantities import Cell, Quantity
from hrbench.results.opening import Results
from hrbench.verify.verification import verify


@dataclass(frozen=True)
class NumberChange:
    model: str
    method: str
    dataset: str
    metric: str
    published: str
    """The reference value as it was printed."""
    first: float | None
    second: float | None
    change: float | None
    """The second value minus the first, or None if one side has no usable result."""
    first_verdict: str
    second_verdict: str


@dataclass(frozen=True)
class Flip:
    """A claim whose verdict differs between the two sets of results."""

    id: str
    statement: str
    first: str
    second: str


def verdict_changes(
    first: Results, second: Results, cells: Collection[Cell]
) -> tuple[list[NumberChange], list[Flip]]:
    """Compares the verdicts that concern these runs. Each side is verified on all its own problems."""
    before, after = verify(first), verify(second)

    def concerns(quantities: Iterable[Quantity]) -> bool:
        return any(cell in cells for each in quantities for cell in after.estimator.samples.cells(each))

    stated = {(each.number.quantity, each.number.value.text): each for each in before.numbers}
    numbers = [
        NumberChange(
            quantity.model,
            quantity.method,
            quantity.dataset,
            quantity.metric,
            text,
            then.observed,
            now.observed,
            None if now.observed is None or then.observed is None else now.observed - then.observed,
            then.verdict,
            now.verdict,
        )
        for now in after.numbers
        if (then := stated.get((quantity := now.number.quantity, text := now.number.value.text)))
        if (then.observed, now.observed) != (None, None) and concerns([quantity])
    ]
    verdicts = {(each.claim.id, each.claim.statement): each.verdict for each in before.claims}
    flips = [
        Flip(*claim, verdicts[claim], now.verdict)
        for now in after.claims
        if verdicts.get(claim := (now.claim.id, now.claim.statement), now.verdict) != now.verdict
        if concerns(now.claim.quantities())
    ]
    return numbers, flips
