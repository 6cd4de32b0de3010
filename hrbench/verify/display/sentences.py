"""A verification in words. The terminal, the Markdown and the HTML report all show these."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from hrbench.claims.quantities import METRICS, show
from hrbench.errors import Exit, some
from hrbench.results.names import KINDS, Names
from hrbench.stats.significance import ALPHA, SCOPES
from hrbench.text.blocks import Note, counted, notes
from hrbench.verify.claim_verdicts import ClaimVerdict
from hrbench.verify.display.commands import command
from hrbench.verify.display.verdict_text import ClaimRow, NumberRow, RunRow, VerdictText
from hrbench.verify.number_verdicts import NumberVerdict
from hrbench.verify.verification import Verification

ORDER = ("differs", "contradicted", "missing", "inconclusive", "reproduced", "holds")
PLURALS = {"holds": "hold", "differs": "differ"}
GAPS_SHOWN = 8
NOT_DIFFERING = ("reproduced", "inconclusive")


def text_of(verification: Verification) -> VerdictText:
    return VerdictText(
        runs=list(_run_rows(verification)),
        numbers=[_number_row(each, verification) for each in verification.numbers],
        claims=[_claim_row(each, verification) for each in verification.claims],
        notes=[*verification.warnings, *_summary(verification), *_gaps(verification)],
        headline=_headline(verification),
        status=verification.status,
        applies=bool(verification.binding or verification.samples.gaps),
    )


def _headline(verification: Verification) -> str:
    """The outcome, and the largest difference in each unit that the numbers leave possible."""
    passed = [each for each in verification.numbers if each.verdict in NOT_DIFFERING]
    bounded = sorted((each for each in passed if math.isfinite(each.unseen)), key=lambda each: each.unseen)
    largest = {each.number.quantity.kind.unit: _unseen(each) for each in bounded}
    said = [_outcome(verification)]
    if sizes := " or ".join(largest[unit] for unit in sorted(largest)):
        said.append(f"A difference of up to {sizes} could have gone unseen.")
    if unbounded := len(passed) - len(bounded):
        said.append(f"In {counted(unbounded, 'number')}, a difference of any size could have gone unseen.")
    return " ".join(said)


def _unseen(each: NumberVerdict) -> str:
    metric = each.number.quantity.metric
    return f"{show(each.unseen, metric)} {METRICS[metric].unit}" if math.isfinite(each.unseen) else "any size"


def _outcome(verification: Verification) -> str:
    verdicts = Counter(verification.binding)
    gaps = Counter[str](gap.kind for gap in verification.samples.gaps)
    if verification.status is Exit.OK:
        held = verification.description.held_to_numbers
        clear = "Nothing differs or is contradicted" if held else "No claim is contradicted"
        if verdicts["inconclusive"] == verdicts.total():
            return f"{clear}, but nothing is confirmed either."
        undecided = f" {counted(verdicts['inconclusive'], 'verdict is', 'verdicts are')} inconclusive."
        return f"{clear}." + (undecided if verdicts["inconclusive"] else "")
    faults = [
        (verdicts["differs"], "number differs", "numbers differ"),
        (verdicts["contradicted"], "claim is contradicted", "claims are contradicted"),
        (gaps["failed"], "run failed", "runs failed"),
        (gaps["stale"], "run is stale", "runs are stale"),
        (gaps["edited"], "run was edited", "runs were edited"),
        (gaps["absent"] + gaps["incomplete"], "run is absent or incomplete", "runs are absent or incomplete"),
        (verdicts["missing"], "verdict lacks results", "verdicts lack results"),
        (
            verdicts["inconclusive"] * verification.strict,
            "verdict is inconclusive",
            "verdicts are inconclusive",
        ),
    ]
    if found := [counted(*fault) for fault in faults if fault[0]]:
        return f"Not verified: {', '.join(found)}."
    return "Nothing was verified: no reference number or claim applies to these runs."


def _summary(verification: Verification) -> Iterator[Note]:
    """The tallies of verdicts, what they are about, and the coverage."""
    coverage, samples = verification.coverage, verification.samples
    for title, verdicts, others in (
        ("Numbers", [each.verdict for each in verification.numbers], verification.other_numbers),
        ("Claims", [_claim_label(each) for each in verification.claims], verification.other_claims),
    ):
        counts = Counter[str](verdicts)
        found = [name for name in (*ORDER[::-1], "undecidable") if counts[name]]
        tally = ", ".join(counted(counts[name], name, PLURALS.get(name, name)) for name in found)
        if tally or others:
            more = f" ({len(others)} more not selected)" if others else ""
            yield Note(f"{title}: {tally or 'none'}{more}.", "tally")
    if verification.claims:
        scope = verification.standard.scope
        yield Note(f"The verdicts on claims are about {SCOPES[scope]} (scope: {scope}).")
    yield from map(Note, _stopping(verification))
    yield from notes("not_selected", _not_selected(verification))
    if (failed := samples.failures(samples.by_cell)).answers:
        yield Note(f"{failed}, with no score. See failures.csv.", "failed_problems")
    unchecked = coverage["unchecked"]
    checked = f"nothing checks {unchecked:,}" if unchecked else f"something checks {coverage['runs']:,}"
    yield Note(
        f"Coverage: {checked} of {counted(coverage['runs'], 'run')} (repeats aside). "
        f"The reference has a number of their own for {coverage['with_own_number']:,}.",
        "tally",
    )
    if any(each.partial and not samples.bias(each.number.quantity) for each in verification.numbers):
        yield Note(
            "Partial runs use some of the problems. They can differ from a number, but not reproduce it."
        )


def _stopping(verification: Verification) -> Iterator[str]:
    if stopping := verification.description.stopping:
        yield (
            f"These results were generated in stages to settle {stopping.claim}, on a budget of "
            f"{stopping.budget}. They are tested at this look's level of {verification.standard.level:.2%}, "
            f"so that over all looks a wrong verdict of either kind has a chance of at most {ALPHA:.0%}. "
            "Stopping on a verdict biases the means, so no reference number is checked."
        )
        other = {scope: f" (about {words})" for scope, words in SCOPES.items() if scope != stopping.scope}
        if earlier := [budget + other.get(scope, "") for budget, scope in stopping.tried()]:
            yield (
                f"It was also tried with {' and '.join(earlier)}. Every budget is a further chance "
                f"of a wrong verdict, which over all is at most {ALPHA * (1 + len(earlier)):.0%}."
            )


def _not_selected(verification: Verification) -> Iterator[str]:
    """Says which claims the selection leaves out. Those that lack the same runs share a line."""
    planned, groups = verification.samples.planned, defaultdict(list)
    for id, cells in verification.not_selected.items():
        lacks = [
            f"the {kind}{'s' * (len(ids) > 1)} {some(ids)}"
            for axis, kind in enumerate(KINDS)
            if (ids := sorted({cell[axis] for cell in cells} - {cell[axis] for cell in planned}))
        ]
        groups[" and ".join(lacks) or some([" ".join(cell) for cell in cells])].append(id)
    for lack, ids in groups.items():
        yield f"Not selected: {', '.join(ids)}, for lack of {lack}."


def _gaps(verification: Verification) -> Iterator[Note]:
    gaps = sorted(verification.samples.gaps, key=lambda gap: gap.kind == "absent")
    for gap in gaps[:GAPS_SHOWN]:
        run = " ".join(gap.run[:3]) + (f" (repeat {gap.run[3]})" if gap.run[3] else "")
        yield Note(f"{run} {gap.detail}", "failed_run" if gap.kind == "failed" else "unusable_run")
    if len(gaps) > GAPS_SHOWN:
        yield Note(f"and {len(gaps) - GAPS_SHOWN} more", "unusable_run")


def _number_row(each: NumberVerdict, verification: Verification) -> NumberRow:
    number, quantity, names = each.number, each.number.quantity, verification.samples.names
    noise = each.noise.half_width if each.noise else None
    is_amount = quantity.kind.is_relative and quantity.baseline is None
    tolerance = show(each.tolerance, quantity.metric) if is_amount else f"{each.tolerance:.3g}"
    remarks = [text for text in (number.doubt, number.note) if text not in " ".join(each.notes)]
    inferred = number.inferred and f"{number.inferred} inferred"
    return NumberRow(
        verdict=each.verdict,
        label=each.verdict + (" (partial)" if each.partial else ""),
        model=names.show("model", quantity.model),
        method=names.show("method", quantity.method),
        dataset=names.show("dataset", quantity.dataset),
        metric=quantity.kind.label,
        published=number.value.text,
        observed=show(each.observed, quantity.metric),
        tolerance=f"±{tolerance}",
        noise="n/a" if noise is None else f"±{show(noise, quantity.metric)}",
        confidence=number.confidence + (", in doubt" if number.doubt and number.confidence else ""),
        source="; ".join(filter(None, [number.where, number.source, inferred, *remarks])),
        flagged=_flagged(each.notes, verification),
        notes=[_miss(each), *each.notes] if each.verdict == "differs" else each.notes,
        command=command(verification, [quantity]),
        unseen=_unseen(each) if each.verdict in NOT_DIFFERING else "",
    )


def _claim_row(each: ClaimVerdict, verification: Verification) -> ClaimRow:
    claim, names = each.claim, verification.samples.names
    parts = list(_parts(each, names))
    reported = [
        f"{quantity.kind.label} ({names.subject(quantity)}): {show(value, quantity.metric)}"
        for quantity, value in each.reported.items()
    ]
    scope = verification.standard.scope
    return ClaimRow(
        verdict=each.verdict,
        label=_claim_label(each) + (" (partial)" if each.partial else ""),
        id=claim.id,
        statement=claim.statement + (f" ({claim.where})" if claim.where else ""),
        reading=claim.reading or "",
        flagged=_flagged(each.notes, verification),
        evidence=[*parts, *(one.sentence for one in each.comparisons if one.decides), *reported],
        notes=[
            *([f"Results cannot decide it. {claim.undecidable}"] if claim.undecidable else []),
            *filter(None, [each.reason]),
            *each.notes,
        ],
        command=command(verification, claim.quantities(), claim.id),
        scope=scope,
        about=SCOPES[scope],
        reason=each.reason,
        parts=parts,
        comparisons=each.comparisons,
        reported=reported,
    )


def _miss(each: NumberVerdict) -> str:
    """How far off a number that differs is, and how much of that noise explains."""
    kind, metric = each.number.quantity.kind, each.number.quantity.metric
    distance = (each.observed or 0) - each.number.value.nearer_end(each.observed or 0)
    side = f"{show(abs(distance), metric)} {kind.unit} {'above' if distance > 0 else 'below'}"
    noise = each.noise.half_width if each.noise else None
    explained = "" if noise is None else f", and noise explains up to {show(noise, metric)} of that"
    return f"The result is {side} the reference{explained}."


def _run_rows(verification: Verification) -> Iterator[RunRow]:
    samples = verification.samples
    for cell in samples.planned:
        if sample := samples.by_cell.get(cell):
            means = {name: float(values.mean()) for name, values in sample.measures.items()}
            yield RunRow(*cell, means["accuracy"], *map(means.get, ("tokens", "cost", "seconds")))


def _parts(each: ClaimVerdict, names: Names) -> Iterator[str]:
    for verdict in ORDER:
        if labels := [" ".join(map(names.label, label)) for label, found in each.parts if found == verdict]:
            yield f"{verdict} for: {', '.join(labels)}"


def _flagged(texts: Sequence[str], verification: Verification) -> bool:
    return any(run.flag in texts for run in verification.description.runs)


def _claim_label(each: ClaimVerdict) -> str:
    return "undecidable" if each.claim.undecidable and each.verdict != "missing" else each.verdict
