"""The audit as a reviewer reads it: the findings and, for each named claim, all that its trust rests on."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from hrbench.claims.reading import Claim
from hrbench.errors import InputError, some
from hrbench.manifests.reading import read_yaml
from hrbench.reference.table import NOTES, Number
from hrbench.text.blocks import Block, Content, Section, Table, counted, verdict_note
from hrbench.verify.audit.checks import Audit, Finding

SOURCES = "sources.yaml"
SHOWN = 3
WORST_FIRST = ("conflict", "contradicted", "unresolvable", "supported", "consistent")


@dataclass(frozen=True)
class InStudy:
    """What a study says of a claim's runs."""

    study: str
    departures: Sequence[tuple[str, str]]
    """Each departure, with the runs that it touches."""
    price: Mapping[str, float | None]
    price_in_words: Sequence[str]


@dataclass(frozen=True)
class Sheet:
    audit: Audit
    named: Sequence[Claim]
    """The claims that the sheet is about. With none, it is about the whole reference."""
    claims: Sequence[Claim]
    in_study: Mapping[str, InStudy]
    sources: Mapping[str, str]
    warnings: Sequence[str]

    @cached_property
    def findings(self) -> list[Finding]:
        return sorted(self.audit.findings(self.named), key=lambda each: WORST_FIRST.index(each.status))

    @property
    def left_open(self) -> list[str]:
        spoken = {each.subject for each in self.findings}
        return [claim.id for claim in self.named or self.claims if claim.id not in spoken]

    def to_json(self) -> dict[str, Any]:
        skipped = self.audit.skipped(self.named)
        return {
            "findings": [each.to_json() for each in self.findings if each.status != "consistent"],
            "consistent": [each.to_json() for each in self.findings if each.status == "consistent"],
            "skipped": [{"check": check, "subjects": subjects} for check, subjects in skipped.items()],
            "claims": [self._claim_json(claim) for claim in self.named],
            "claims_left_open": self.left_open,
            "warnings": self.warnings,
        }

    def blocks(self, *, whole: bool, passed: bool) -> Iterator[Block]:
        """`whole` shows all of a finding's evidence, and `passed` the checks that pass."""
        counts = Counter[str](each.status for each in self.findings)
        consistent = counts.pop("consistent", 0)
        if shown := [each for each in self.findings if passed or each.status != "consistent"]:
            yield Table("", [_row(each, whole=whole) for each in shown], ["Finding", "About", "Why"])
        yield from self.warnings
        yield f"Findings: {', '.join(f'{count} {status}' for status, count in counts.items()) or 'none'}."
        if consistent:
            checks = counted(consistent, "check of arithmetic passes", "checks of arithmetic pass")
            yield f"{checks}{'' if passed else ' (--all lists them)'}."
        for check, subjects in self.audit.skipped(self.named).items():
            yield f"Not checked: {check}. Skipped: {some(subjects, len(subjects) if passed else SHOWN)}."
        if self.left_open:
            yield f"The numbers neither support nor contradict {', '.join(self.left_open)}."
        for claim in self.named:
            yield Section(f"Claim {claim.id}", list(self._claim_blocks(claim)))

    def _numbers(self, claim: Claim) -> list[Number]:
        quantities = sorted(claim.quantities(), key=lambda each: (each.metric, str(each)))
        return list(dict.fromkeys(number for each in quantities for number in self.audit.rests_on(each)))

    def _sources(self, numbers: Sequence[Number]) -> dict[str, str]:
        used = {name.strip() for number in numbers for name in number.source.split(",")}
        return {name: text for name, text in self.sources.items() if name in used}

    def _claim_json(self, claim: Claim) -> dict[str, Any]:
        numbers, in_study = self._numbers(claim), self.in_study[claim.id]
        return {
            **{name: getattr(claim, name) for name in ("id", "statement", "where", "reading", "undecidable")},
            "numbers": [
                {"subject": self.audit.subject(each.quantity), "printed": each.value.text}
                | {name: getattr(each, name) or None for name in ("origin", *NOTES)}
                for each in numbers
            ],
            "sources": self._sources(numbers),
            "study": in_study.study,
            "departures": [{"text": text, "runs": runs} for text, runs in in_study.departures],
            "price": in_study.price,
        }

    def _claim_blocks(self, claim: Claim) -> Iterator[Block]:
        numbers, in_study = self._numbers(claim), self.in_study[claim.id]
        yield claim.statement + (f" ({claim.where})" if claim.where else "")
        if claim.reading:
            yield f"Our reading: {claim.reading}"
        if claim.undecidable:
            yield f"Results cannot decide it. {claim.undecidable}"
        if single := Counter(each.source for each in numbers if "single" in each.confidence):
            listed = ", ".join(
                f"{count} from {source or 'an unnamed one'}" for source, count in single.items()
            )
            share = f"{single.total()} of its {counted(len(numbers), 'number')}"
            yield f"There is only a single second-hand source for {share}: {listed}."
        if lacking := sorted(self.audit.subject(q) for q in claim.quantities() if not self.audit.bound(q)):
            yield f"No published number gives the {some(lacking, SHOWN)}."
        if numbers:
            rows = [[self.audit.subject(each.quantity), each.value.text, _trust(each)] for each in numbers]
            yield Table("Published numbers", rows, ["Number"], ["Printed"], ["From"])
        if sources := self._sources(numbers):
            yield Section("Sources", [f"{name}: {text}" for name, text in sources.items()])
        departures = [f"{text} ({runs})" for text, runs in in_study.departures]
        yield Section(f"Departures of the study {in_study.study}", departures or ["It lists none for it."])
        yield Section("Price", in_study.price_in_words)


def read_sources(paths: Sequence[Path]) -> dict[str, str]:
    """What the names of sources stand for, where a reference folder says."""
    sources: dict[str, str] = {}
    for file in filter(Path.is_file, (path / SOURCES for path in paths)):
        if not isinstance(fields := read_yaml(file), Mapping):
            raise InputError(f"{file}: write one line for each source, as in `card: The model's card.`")
        sources |= {str(name): str(text) for name, text in fields.items()}
    return sources


def _row(finding: Finding, *, whole: bool) -> list[Content]:
    evidence = finding.evidence if whole else finding.evidence[:SHOWN]
    more = [f"and {hidden} more"] if (hidden := len(finding.evidence) - len(evidence)) else []
    return [verdict_note(finding.status), finding.subject, [finding.message, *evidence, *more]]


def _trust(number: Number) -> Content:
    """Where a number comes from, and all that the reference says against it."""
    source = number.source or number.origin
    lines = [
        "; ".join(filter(None, [number.where, source, number.confidence])),
        number.inferred and f"We inferred its {number.inferred}.",
        "The source does not say which variant it means." * bool(number.alternatives),
        number.doubt,
        number.note,
    ]
    return list(filter(None, lines))
