"""A verification put into words, which can be kept and shown again without the results or their libraries."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hrbench.base.files import MADE_AGAIN, read_json
from hrbench.base.typed_records import as_record
from hrbench.errors import Exit
from hrbench.results.stopping import Evidence
from hrbench.results.study_json import check_format

VERDICTS = "verdicts.json"
NOT_SELECTED = "Not selected: "
"""How a line of the summary begins that names claims, and the runs that they lack."""
NOT_SCORED = "failed, with no score. See failures.csv."
"""How the line of the summary ends that counts the failed problems."""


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
    """They begin with the `reason`, if there is one."""
    command: str
    scope: str = "population"
    about: str = ""
    """The scope in words."""
    reason: str = ""
    """Why it is inconclusive, and what would settle it."""
    parts: Sequence[str] = ()
    comparisons: Sequence[Evidence] = ()
    reported: Sequence[str] = ()


@dataclass(frozen=True)
class RunRow:
    """The mean over a run's repeats."""

    model: str
    method: str
    dataset: str
    accuracy: float
    tokens: float | None


@dataclass(frozen=True)
class VerdictText:
    runs: Sequence[RunRow]
    numbers: Sequence[NumberRow]
    claims: Sequence[ClaimRow]
    gaps: Sequence[str]
    warnings: Sequence[str]
    summary: Sequence[str]
    headline: str
    status: Exit
    applies: bool
    """False if every run can be used and no number or claim is about any."""
    caveats: Sequence[str] = ()
    """Those of the warnings that are said before the verdicts."""


def read_verdict_text(folder: Path) -> VerdictText:
    """The one that the `report` stage left in a results folder."""
    check_format(folder)
    text: VerdictText = read_json(
        folder / VERDICTS, MADE_AGAIN, lambda fields: as_record(VerdictText, fields["account"])
    )
    return text
