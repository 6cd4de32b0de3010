"""Checks reference numbers against each other and against the claims. It needs no results."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from hrbench.claims.predicates import Comparison, Group, Term
from hrbench.claims.quantities import AVERAGE, Form, Quantity, show
from hrbench.claims.reading import Claim
from hrbench.reference.folder import Reference
from hrbench.reference.implications import Bound, Implications
from hrbench.reference.table import Number
from hrbench.results.names import KINDS, Names
from hrbench.stats.significance import Z

CHANGING = 0.1
"""The share of problems taken to change grade between two runs. It is low, to favour the paper."""

Check = Literal["whole_problems", "arithmetic", "claim", "resolution"]
Status = Literal["conflict", "contradicted", "unresolvable", "supported", "consistent"]


@dataclass(frozen=True)
class Finding:
    check: Check
    status: Status
    subject: str
    message: str
    numbers: tuple[Number, ...]
    """The numbers that the finding follows from."""
    evidence: tuple[str, ...] = ()

    def to_json(self) -> dict[str, object]:
        fields = {name: value for name, value in vars(self).items() if name != "numbers"}
        return fields | {"origins": list(dict.fromkeys(number.origin for number in self.numbers))}


class Audit:
    def __init__(
        self, reference: Reference, sizes: Mapping[str, int], names: Names, averaged: Sequence[str] = ()
    ) -> None:
        """`averaged` are the datasets of an average, by default all that have a size."""
        self._reference = reference
        self._sizes = sizes
        self._averaged = averaged or list(sizes)
        self._names = names
        self._implications = Implications(reference.numbers)
        self._known: dict[Quantity, Bound | None] = {}

    def findings(self, claims: Sequence[Claim] = ()) -> list[Finding]:
        """All findings, or those about some claims and about the numbers that they are made of."""
        found = [*self._whole_problems(), *self._arithmetic(), *self._averages()]
        own = set(self._numbers_of(claims))
        found = [each for each in found if own.intersection(each.numbers)]
        found += filter(None, map(self.finding, claims or self._reference.claims))
        return list({(each.status, each.subject, each.message): each for each in found}.values())

    def skipped(self, claims: Sequence[Claim] = ()) -> dict[str, list[str]]:
        """Each check that could not be made, with the subjects of the numbers that it would have tested."""
        subjects: dict[str, list[str]] = defaultdict(list)
        for number in self._numbers_of(claims):
            if reason := self._why_skipped(number):
                subjects[reason].append(self.subject(number.quantity))
        return {reason: list(dict.fromkeys(each)) for reason, each in subjects.items()}

    def rests_on(self, quantity: Quantity) -> list[Number]:
        """The numbers that state a quantity and, unless one does so plainly, those that imply it."""
        stated = list(self._implications.bounds(quantity, 1))
        implied = None if any(each.is_printed for each in stated) else self.bound(quantity)
        return list(dict.fromkeys(n for bound in filter(None, [*stated, implied]) for n in bound.numbers))

    def _numbers_of(self, claims: Sequence[Claim]) -> list[Number]:
        own = {
            number
            for claim in claims
            for quantity in claim.quantities()
            for dataset in (quantity.dataset, *quantity.datasets(self._averaged))
            for number in self.rests_on(replace(quantity, dataset=dataset))
        }
        return [number for number in self._reference.numbers if number in own or not claims]

    def _why_skipped(self, number: Number) -> str | None:
        quantity = number.quantity
        if quantity.kind.form is not Form.LEVEL:
            is_implied = any(number not in each.numbers for each in self._implications.bounds(quantity, 2))
            if not (is_implied or self._mean(quantity)):
                return "a change against its baseline, since the values that it is made from are not given"
        elif quantity.dataset == AVERAGE or "+" in quantity.dataset:
            if not self._mean(quantity):
                return "an average against its datasets, since their values are not all given"
        elif quantity.kind.is_percentage:
            if quantity.dataset not in self._sizes:
                return f"whole problems, for lack of a size (give --size {quantity.dataset}=N)"
            if not self._answers(number):
                return "whole problems, in a range or in a mean of an unstated number of runs"
        return None

    def _answers(self, number: Number) -> int | None:
        """How many answers a value is a share of, if that is known."""
        size, value = self._sizes.get(number.quantity.dataset), number.value
        is_unknown = value.is_range or number.repeats_unstated
        return None if is_unknown or size is None else size * number.repeats

    def _whole_problems(self) -> Iterator[Finding]:
        values: dict[tuple[str, str, str], list[Number]] = defaultdict(list)
        for each in self._reference.numbers:
            values[each.statement].append(each)
        for numbers in values.values():
            quantity, value, size = numbers[-1].quantity, numbers[-1].value, self._answers(numbers[-1])
            if size is None or not quantity.kind.is_percentage:
                continue
            count = round(value.low * size / 100)
            whole = abs(100 * count / size - value.low) <= value.rounding + 1e-9
            below = math.floor(value.low * size / 100)
            near = " and ".join(f"{each}/{size} is {100 * each / size:.2f}" for each in (below, below + 1))
            total = f"{size} {'answers' if numbers[-1].repeats > 1 else 'problems'}"
            message = f"is {count} of {total}" if whole else f"is no whole number of {total}: {near}"
            status: Status = "consistent" if whole else "conflict"
            yield Finding(
                "whole_problems", status, self.subject(quantity), f"{value.text} {message}.", tuple(numbers)
            )

    def _arithmetic(self) -> Iterator[Finding]:
        """Checks each cycle of two or three numbers once, such as a reduction and its token counts."""
        order = {number: index for index, number in enumerate(self._reference.numbers)}
        loops: dict[tuple[Number, bool], list[Bound]] = defaultdict(list)

        def rank(number: Number) -> tuple[bool, bool, int]:
            return bool(number.doubt), number.quantity.baseline is not None, order[number]

        for number in self._reference.numbers:
            for bound in self._implications.bounds(number.quantity, 2):
                agrees = bound.overlaps(Bound(*number.value.bounds, ()))
                trivial = agrees and all(each.value.is_range for each in bound.numbers)
                if not trivial and all(rank(other) < rank(number) for other in bound.numbers):
                    loops[number, agrees].append(bound)
        for (number, agrees), bounds in loops.items():
            reasons = "; ".join(
                f"{' and '.join(self._stated(other) for other in bound.numbers)} "
                f"{'imply' if len(bound.numbers) > 1 else 'implies'} {_span(bound, number.quantity.metric)}"
                for bound in bounds
            )
            used = [number, *(other for bound in bounds for other in bound.numbers)]
            caveat = " Another variant may be meant." * (not agrees and any(n.alternatives for n in used))
            yield self._recomputed(used, f"{reasons}.{caveat}", agrees=agrees)

    def _averages(self) -> Iterator[Finding]:
        for number in self._reference.numbers:
            if mean := self._mean(number.quantity):
                agrees = mean.overlaps(Bound(*number.value.bounds, ()))
                reason = f"the plain mean of its datasets is {_span(mean, number.quantity.metric)}."
                yield self._recomputed([number, *mean.numbers], reason, agrees=agrees)

    def _recomputed(self, used: Sequence[Number], reason: str, *, agrees: bool) -> Finding:
        """The finding about the first number, which the others should imply."""
        message = f"Printed as {used[0].value.text}, {'and' if agrees else 'but'} {reason}"
        status: Status = "consistent" if agrees else "conflict"
        return Finding("arithmetic", status, self.subject(used[0].quantity), message, tuple(used))

    def finding(self, claim: Claim) -> Finding | None:
        """What the numbers say of a claim at face value, and whether noise could have given them."""
        if (predicate := claim.predicate) is None:
            return None
        truth = self.truth(predicate)
        if not truth and (against := list(self._refuting(predicate))):
            extent = "it" if truth is False else "some of its cases"
            opening = f"The published numbers contradict {extent}"
            return self._about(claim, "claim", "contradicted", opening, against)
        cases = predicate.members if predicate.join == "cases" else [predicate]
        used = [each for case in cases if self.truth(case) for each in self._supporting(case)]
        support = f"The published numbers support {'it' if truth else 'some of its cases'}"
        if fragile := self._fragile(predicate):
            opening = (
                f"{f'{support}, but only by' if used else 'It rests on'} gaps under "
                f"{max(least for least, _ in fragile):.1f} points, which single runs on these datasets "
                f"cannot resolve even if only {CHANGING:.0%} of the problems change between runs"
            )
            return self._about(claim, "resolution", "unresolvable", opening, [each for _, each in fragile])
        return self._about(claim, "claim", "supported", support, used) if used else None

    def _fragile(self, node: Comparison | Group) -> list[tuple[float, Comparison]]:
        """The claim's accuracy gaps that are within noise, each with the least gap that would not be."""
        if isinstance(node, Group):
            if node.join == "any":
                return min(
                    (self._fragile(each) for each in node.members if self.truth(each)), key=len, default=[]
                )
            return [found for member in node.members for found in self._fragile(member)]
        quantity = node.left[0][1]
        datasets = quantity.datasets(self._averaged)
        if quantity.kind.measure != "accuracy" or not datasets or not set(datasets) <= set(self._sizes):
            return []
        # Between two runs, one dataset's difference has the variance d/n.
        least = 100 * Z * math.sqrt(sum(CHANGING / self._sizes[name] for name in datasets)) / len(datasets)
        gap = self.total(node.terms, node.offset)
        return [(least, node)] if gap is not None and 0 < gap.high < least else []

    def _supporting(self, node: Comparison | Group) -> Iterator[Comparison]:
        if isinstance(node, Comparison):
            yield node
        else:
            true = [member for member in node.members if self.truth(member)]
            for member in true[:1] if node.join == "any" else true:
                yield from self._supporting(member)

    def truth(self, node: Comparison | Group) -> bool | None:
        if isinstance(node, Comparison):
            bound = self.total(node.terms, node.offset)
            return None if bound is None or bound.low <= 0 <= bound.high else bound.low > 0
        truths = {self.truth(member) for member in node.members}
        decisive = {"all": False, "any": True}.get(node.join)
        if decisive is not None and decisive in truths:
            return decisive
        return truths.pop() if len(truths) == 1 else None

    def _refuting(self, node: Comparison | Group) -> Iterator[Comparison]:
        if isinstance(node, Comparison):
            yield from [node] if self.truth(node) is False else []
        elif node.join != "any" or self.truth(node) is False:
            for member in node.members:
                yield from self._refuting(member)

    def total(self, terms: Iterable[Term], offset: float = 0) -> Bound | None:
        total = Bound(offset, offset, ())
        for weight, quantity in terms:
            if (bound := self.bound(quantity)) is None:
                return None
            low, high = sorted((weight * bound.low, weight * bound.high))
            numbers, disputed = total.numbers + bound.numbers, total.disputed or bound.disputed
            total = Bound(total.low + low, total.high + high, numbers, disputed)
        return total

    def bound(self, quantity: Quantity) -> Bound | None:
        if quantity not in self._known:
            self._known[quantity] = self._implications.best(quantity) or self._mean(quantity)
        return self._known[quantity]

    def _mean(self, quantity: Quantity) -> Bound | None:
        """The mean over a quantity's datasets, if it has several and each has a value."""
        datasets = quantity.datasets(self._averaged)
        if len(datasets) < 2 or quantity.kind.form not in (Form.LEVEL, Form.GAIN):
            return None
        return self.total((1 / len(datasets), replace(quantity, dataset=name)) for name in datasets)

    def _about(
        self, claim: Claim, check: Check, status: Status, opening: str, used: Sequence[Comparison]
    ) -> Finding:
        texts = []
        numbers: list[Number] = []
        disputed = False
        for each in dict.fromkeys(used):
            left, right = self.total(each.left), self.total(each.right, each.constant)
            if left and right:
                spans = (_span(side, each.metric, rough=True) for side in (left, right))
                texts.append(_in_words(each, self._names, *spans))
                numbers += left.numbers + right.numbers
                disputed |= left.disputed or right.disputed
        weak = any(number.doubt or number.alternatives for number in numbers)
        message = (
            f"{claim.statement} {opening}.{' Some of the values are in doubt, or name no variant.' * weak}"
        )
        message += " Some of the values conflict with others." * disputed
        return Finding(check, status, claim.id, message, tuple(numbers), tuple(dict.fromkeys(texts)))

    def subject(self, quantity: Quantity) -> str:
        return f"{quantity.kind.label} ({self._names.subject(quantity)})"

    def _stated(self, number: Number) -> str:
        method = self._names.show("method", number.quantity.method)
        return f"{method}'s {number.quantity.kind.label} of {number.value.text}"


def _in_words(comparison: Comparison, names: Names, left: str, right: str) -> str:
    """A comparison in words: `accuracy (Qwen3.5-9B, average): PT-TF 47.6 against Full-Think 40.9`."""
    quantities = [quantity for _, quantity in comparison.left + comparison.right]
    shared = [kind for kind in KINDS if len({getattr(each, kind) for each in quantities}) == 1]
    mixed = len({each.metric for each in quantities}) > 1

    def side(terms: Iterable[Term], value: str) -> str:
        own = [kind for kind in KINDS if kind not in shared]
        labels = [
            " ".join([*names.of(each, own), *([each.kind.label] if mixed else [])]) for _, each in terms
        ]
        return f"{' minus '.join(labels)} {value}".strip()

    topic = f"{'' if mixed else quantities[0].kind.label} ({', '.join(names.of(quantities[0], shared))})"
    return f"{topic.strip()}: {side(comparison.left, left)} against {side(comparison.right, right)}"


def _span(bound: Bound, metric: str, *, rough: bool = False) -> str:
    """Formats a bound. With `rough`, one that is only as wide as rounding is shown by its middle."""
    if rough and not bound.disputed and not any(number.value.is_range for number in bound.numbers):
        middle = bound.middle
        if bound.high - bound.low <= max(1.01, abs(middle) * 0.05):
            return show(round(middle, -2) if metric == "tokens" and middle > 2000 else middle, metric)
    return " to ".join(dict.fromkeys(show(end, metric) for end in (bound.low, bound.high)))
