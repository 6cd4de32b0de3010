"""A verification as JSON for programs, and as Markdown to paste into a review."""

import dataclasses
import math
from typing import Any

from hrbench.results.names import KINDS
from hrbench.results.study_json import ResultsDescription
from hrbench.stats.samples import Samples
from hrbench.text.blocks import Block, Note, Section, Table
from hrbench.verify.claim_verdicts import ClaimVerdict
from hrbench.verify.display.terminal import FIGURES
from hrbench.verify.display.verdict_text import GAPS, SUMMARY, ClaimRow, NumberRow, VerdictText
from hrbench.verify.number_verdicts import NumberVerdict
from hrbench.verify.verification import Verification

FORMAT = 1
NOISE = (
    "Noise is the 95% range of a faithful rerun minus the published value. A number differs "
    "only if it is outside its tolerance and beyond noise, after a Holm correction. Unseen is the largest "
    "true difference that the results do not rule out."
)


def to_json(verification: Verification, text: VerdictText) -> dict[str, Any]:
    numbers = zip(verification.numbers, text.numbers, strict=True)
    return {
        "format": FORMAT,
        "study": verification.description.study or None,
        "status": int(text.status),
        "summary": text.headline,
        "held_to_numbers": verification.description.held_to_numbers,
        "scope": verification.standard.scope,
        "level": verification.standard.level,
        "numbers": [_number(each, row, verification.samples) for each, row in numbers],
        "claims": list(map(_claim, verification.claims, text.claims)),
        "not_selected": [
            {"id": id, "lacks": [cell._asdict() for cell in cells]}
            for id, cells in verification.not_selected.items()
        ],
        "unusable_runs": [
            dict(zip((*KINDS, "repeat"), gap.run, strict=True)) | {"kind": gap.kind, "detail": gap.detail}
            for gap in verification.samples.gaps
        ],
        "coverage": verification.coverage,
        "warnings": [note.text for note in verification.warnings],
    }


def review(description: ResultsDescription, text: VerdictText) -> Section:
    """The whole verification, with nothing shortened, to be written as Markdown."""
    blocks: list[Block] = [*text.of_kind("caveat"), Note(text.headline, "outcome")]
    blocks.append(Section("", text.of_kind("warning", *SUMMARY)))
    if text.claims:
        table = Table(
            "",
            [[row.id, row.statement, row.label, row.reasons()] for row in text.claims],
            ["Id", "Claim", "Verdict", "Evidence"],
        )
        blocks.append(Section("Claims", [f"They are about {text.claims[0].about}.", table]))
    if text.numbers:
        fields = [*KINDS, "metric", *FIGURES, "unseen", "label", "confidence"]
        rows = [[*(getattr(row, name) for name in fields), list(row.notes)] for row in text.numbers]
        headings = [*("Verdict" if name == "label" else name.title() for name in fields), "Notes"]
        blocks.append(Section("Numbers", [NOISE, Table("", rows, headings)]))
    if gaps := text.of_kind(*GAPS):
        blocks.append(Section("Runs that cannot be used", gaps))
    return Section(f"Verification of {description.study or description.about}", blocks)


def _number(each: NumberVerdict, row: NumberRow, samples: Samples) -> dict[str, Any]:
    number, quantity = each.number, each.number.quantity
    # A table with no study gets its own spellings back.
    own = not samples.description.study
    ids = {kind: getattr(quantity, kind) for kind in KINDS}
    return {
        **{kind: samples.names.spelling(kind, id) if own else id for kind, id in ids.items()},
        "metric": quantity.metric,
        "published": number.value.nearer_end(each.observed or 0),
        "observed": _finite(each.observed),
        "tolerance": _finite(each.tolerance),
        "noise": _finite(each.noise.half_width) if each.noise else None,
        "unseen": _finite(each.unseen) if row.unseen else None,
        "verdict": each.verdict,
        "reason": each.reason or None,
        "printed": number.value.text,
        "range": [_finite(number.value.low), _finite(number.value.high)] if number.value.is_range else None,
        "p": each.noise.p if each.noise else None,
        "noise_from": each.noise.basis if each.noise else None,
        "partial": each.partial,
        "failed_problems": each.failed.problems,
        "failed_answers": each.failed.answers,
        **{
            name: getattr(number, name) or None
            for name in ("where", "source", "confidence", "inferred", "doubt")
        },
        "notes": list(each.notes),
        "command": row.command or None,
    }


def _claim(each: ClaimVerdict, row: ClaimRow) -> dict[str, Any]:
    claim = each.claim
    return {
        "id": claim.id,
        "verdict": each.verdict,
        "scope": row.scope,
        "reason": each.reason or claim.undecidable,
        **{name: getattr(claim, name) for name in ("statement", "where", "reading", "undecidable")},
        "partial": each.partial,
        "failed_problems": each.failed.problems,
        "failed_answers": each.failed.answers,
        "parts": [{"part": " ".join(label), "verdict": verdict} for label, verdict in each.parts],
        "evidence": list(row.evidence),
        "comparisons": [dataclasses.asdict(one) for one in row.comparisons],
        "notes": [*filter(None, [each.reason]), *each.notes],
        "command": row.command or None,
    }


def _finite(value: float | None) -> float | None:
    return round(value, 9) if value is not None and math.isfinite(value) else None
