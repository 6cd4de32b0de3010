"""A verification put into words, which can be kept and shown again without the results or their libraries."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hrbench.base.files import MADE_AGAIN, read_json
from hrbench.base.typed_records import as_record
from hrbench.errors import Exit
from hrbench.results.stopping import Evidence
from hrbench.results.study_json import check_format
from hrbench.text.blocks import Kind, Note

VERDICTS = "verdicts.json"
SUMMARY: tuple[Kind, ...] = ("tally", "plain", "not_selected", "failed_problems")
GAPS: tuple[Kind, ...] = ("unusable_run", "failed_run")
LISTS: dict[str, tuple[Kind, ...]] = {
    "gaps": GAPS,
    "warnings": ("warning", "caveat"),
    "summary": SUMMARY,
    "caveats": ("caveat",),
}
"""The kinds of note in each list of `verdicts.json`."""


@dataclass(frozen=True)
class NumberRow:
    verdict: str
    label: str
    """The verdict, and whether it rests on a part of the problems."""
    model: str
    method: str
    dataset: str
    metric: str
    published: str
    observed: str
    tolerance: str
    noise: str
    confidence: str
    source: str
    flagged: bool
    notes: Sequence[str]
    command: str
    unseen: str = ""
    """How large a difference could have gone unseen, unless the number differs or is missing."""


@dataclass(frozen=True)
class ClaimRow:
    verdict: str
    label: str
    id: str
    statement: str
    reading: str
    flagged: bool
    evidence: Sequence[str]
    """The lines of `parts`, the sentences of the `comparisons` that decide it, and those of `reported`."""
    notes: Sequence[str]
    """The notes begin with the `reason`, if there is one."""
    command: str
    scope: str = "population"
    about: str = ""
    """The scope in words."""
    reason: str = ""
    """Why the claim is inconclusive, and what would settle it."""
    parts: Sequence[str] = ()
    comparisons: Sequence[Evidence] = ()
    reported: Sequence[str] = ()

    def reasons(self, most: int | None = None) -> list[str]:
        """Our reading, the evidence and the notes, with no more than `most` comparisons."""
        shown = list(self.evidence[: most and len(self.parts) + most])
        if hidden := len(self.evidence) - len(shown):
            shown += [
                f"And {hidden:,} more comparisons, which `hrbench verify` lists with --markdown or --json."
            ]
        return [*([f"Our reading: {self.reading}"] if self.reading else []), *shown, *self.notes]


@dataclass(frozen=True)
class RunRow:
    """The mean over a run's repeats."""

    model: str
    method: str
    dataset: str
    accuracy: float
    tokens: float | None
    cost: float | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class VerdictText:
    runs: Sequence[RunRow]
    numbers: Sequence[NumberRow]
    claims: Sequence[ClaimRow]
    notes: Sequence[Note]
    headline: str
    status: Exit
    applies: bool
    """False if every run is usable and no number or claim is about any of them."""
    recommended: Sequence[str] = ()
    """For results with no number or claim, a sentence on which method to use for each model and dataset."""
    charged: float | None = None
    """The tokens of all the answers, which only the `report` stage adds up."""

    def of_kind(self, *kinds: Kind) -> list[Note]:
        return [note for note in self.notes if note.kind in kinds]

    def to_json(self) -> dict[str, Any]:
        lists = {name: [note.text for note in self.of_kind(*kinds)] for name, kinds in LISTS.items()}
        return asdict(self) | lists


def _from_json(document: dict[str, Any]) -> VerdictText:
    """Parses stored verdicts. Notes of 0.1 and 0.2 have no kind, and get the first of their list."""
    fields = document["account"]
    older = {text: kinds[0] for name, kinds in LISTS.items() for text in fields.get(name, ())}
    notes = [{"text": text, "kind": kind} for text, kind in older.items()]
    return as_record(VerdictText, {"notes": notes} | fields)


def read_verdict_text(folder: Path) -> VerdictText:
    """Reads the verdicts that the `report` stage left in a results folder."""
    check_format(folder)
    text: VerdictText = read_json(folder / VERDICTS, MADE_AGAIN, _from_json)
    return text
