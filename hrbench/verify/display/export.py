"""A verification as JSON for programs, and as Markdown to paste into a review."""

import dataclasses
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from hrbench.results.names import KINDS
from hrbench.verify.claim_verdicts import ClaimVerdict
from hrbench.verify.display import sentences
from hrbench.verify.number_verdicts import NumberVerdict
from hrbench.verify.verification import Verification

FORMAT = 1


def to_json(verification: Verification, *, strict: bool = False) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "study": verification.description.study or None,
        "status": int(verification.status(strict=strict)),
        "summary": sentences.headline(verification, strict=strict),
        "held_to_numbers": verification.description.held_to_numbers,
        "scope": verification.standard.scope,
        "level": verification.standard.level,
        "numbers": [_number(each, verification) for each in verification.numbers],
        "claims": [_claim(each, verification) for each in verification.claims],
        "not_selected": [
            {"id": id, "lacks": [dict(zip(KINDS, cell, strict=True)) for cell in cells]}
            for id, cells in verification.not_selected.items()
        ],
        "unusable_runs": [
            dict(zip((*KINDS, "repeat"), gap.run, strict=True)) | {"kind": gap.kind, "detail": gap.detail}
            for gap in verification.gaps
        ],
        "coverage": dataclasses.asdict(verification.coverage),
        "warnings": list(verification.warnings),
    }


def to_markdown(verification: Verification, *, strict: bool = False) -> str:
    description = verification.description
    blocks = [
        f"# Verification of {_escape(description.study or description.about)}",
        *map(_escape, verification.caveats),
        f"**{sentences.headline(verification, strict=strict)}**",
        bullets([*verification.warnings[len(verification.caveats) :], *sentences.summary(verification)]),
    ]
    if claims := [sentences.claim_row(each, verification) for each in verification.claims]:
        rows = [
            [
                row.id,
                row.statement,
                row.label,
                [*filter(None, [row.reading and f"Our reading: {row.reading}"]), *row.evidence, *row.notes],
            ]
            for row in claims
        ]
        blocks += [
            "## Claims",
            f"They are about {claims[0].about}.",
            _table(["Id", "Claim", "Verdict", "Evidence"], rows),
        ]
    if numbers := [sentences.number_row(each, verification) for each in verification.numbers]:
        fields = [
            *KINDS,
            "metric",
            "published",
            "observed",
            "tolerance",
            "noise",
            "label",
            "confidence",
            "notes",
        ]
        header = ["Verdict" if name == "label" else name.title() for name in fields]
        blocks += [
            "## Numbers",
            "Noise is the 95% range of a faithful rerun minus the published value. A number differs "
            "only if it is outside its tolerance and beyond noise, after a Holm correction.",
            _table(header, [[getattr(row, name) for name in fields] for row in numbers]),
        ]
    if gaps := sentences.gap_lines(verification):
        blocks += ["## Runs that cannot be used", bullets(gaps)]
    return "\n\n".join(blocks) + "\n"


def _number(each: NumberVerdict, verification: Verification) -> dict[str, Any]:
    number, quantity = each.number, each.number.quantity
    # A table with no study gets its own spellings back.
    own = not verification.description.study
    return {
        **{
            kind: verification.names.spelling(kind, getattr(quantity, kind))
            if own
            else getattr(quantity, kind)
            for kind in KINDS
        },
        "metric": quantity.metric,
        "published": number.value.nearer_end(each.observed or 0),
        "observed": _finite(each.observed),
        "tolerance": _finite(each.tolerance),
        "noise": _finite(each.noise.half_width) if each.noise else None,
        "verdict": each.verdict,
        "reason": each.reason or None,
        "printed": number.value.text,
        "range": [_finite(number.value.low), _finite(number.value.high)] if number.value.is_range else None,
        "p": each.noise.p if each.noise else None,
        "noise_from": each.noise.basis if each.noise else None,
        "partial": each.partial,
        "failed_problems": each.failed,
        **{
            name: getattr(number, name) or None
            for name in ("where", "source", "confidence", "inferred", "doubt")
        },
        "notes": list(each.notes),
        "command": sentences.number_row(each, verification).command or None,
    }


def _claim(each: ClaimVerdict, verification: Verification) -> dict[str, Any]:
    row, claim = sentences.claim_row(each, verification), each.claim
    return {
        "id": claim.id,
        "verdict": each.verdict,
        "scope": row.scope,
        "reason": each.reason or claim.undecidable,
        **{name: getattr(claim, name) for name in ("statement", "where", "reading", "undecidable")},
        "partial": each.partial,
        "failed_problems": each.failed,
        "parts": [{"part": " ".join(label), "verdict": verdict} for label, verdict in each.parts],
        "evidence": list(row.evidence),
        "comparisons": [dataclasses.asdict(one) for one in row.comparisons],
        "notes": [*filter(None, [each.reason]), *each.notes],
        "command": row.command or None,
    }


def _finite(value: float | None) -> float | None:
    return round(value, 9) if value is not None and math.isfinite(value) else None


def _escape(text: str) -> str:
    plain = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())
    # An underscore between letters is no markup, and ids are full of them.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", plain)


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {_escape(line)}" for line in lines)


def _table(header: Sequence[str], rows: Iterable[Sequence[str | Sequence[str]]]) -> str:
    def cell(content: str | Sequence[str]) -> str:
        return "<br>".join(map(_escape, [content] if isinstance(content, str) else content))

    lines = [header, ["---"] * len(header), *([cell(content) for content in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
