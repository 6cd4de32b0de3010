"""`stopping.json`: the rule by which `settle` stopped generating, and what it saw at each look.

Results that were stopped on a verdict must be judged at the level of that look, so `verify` reads it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from hrbench.base.files import read_json, write_json
from hrbench.errors import WITHHELD
from hrbench.results.study_json import FILE_NAME, read_description

STOPPING = "stopping.json"

Draws = Mapping[str, tuple[int, int]]
"""For each dataset, how many problems of the seeded order are answered, and in how many repeats."""


@dataclass(frozen=True)
class Evidence:
    """One comparison of a claim. It is decided just when its interval clears `threshold`."""

    subject: str
    """What `estimate` is, which stays the same from look to look."""
    sentence: str
    estimate: float | None
    low: float | None
    high: float | None
    """The ends are None where there are too few problems for an interval."""
    threshold: float | None
    claimed: Literal["above", "below"]
    unit: str
    """`points`, `%`, `tokens` or `times`."""
    verdict: str
    decides: bool
    """False for an alternative that is not the best one."""


@dataclass(frozen=True)
class Look:
    draws: Draws
    level: float
    """Of each one-sided test, before any correction."""
    verdict: str | None = None
    """None while its answers are being generated. The fields below are filled with it."""
    tokens: int = 0
    """Of all the answers so far, stored or fresh."""
    pass_tokens: int = 0
    """What one answer to every problem in every run costs, as far as these answers tell."""
    comparisons: Sequence[Evidence] = ()


@dataclass(frozen=True)
class Stopping:
    claim: str
    scope: Literal["population", "benchmark"]
    budget: str
    """As in `3x` or `50M`."""
    looks: Sequence[Look]
    ended: str | None = None
    """Why it stopped, in a sentence. None if it has not."""
    earlier: Sequence[str] = ()
    """The other budgets with which the claim was tried in this folder and scope."""


def write_stopping(folder: Path, stopping: Stopping) -> None:
    write_json(folder / STOPPING, asdict(stopping))


def read_stopping(folder: Path) -> Stopping | None:
    """None for a folder that `settle` did not make."""
    if not (folder / STOPPING).exists():
        return None
    stopping: Stopping = read_json(folder / STOPPING, "Delete it, and run `hrbench settle` again.", _build)
    # Version 0.2 repeated a failed run's cause here, whatever it quoted.
    runs = read_description(folder).runs if stopping.ended and (folder / FILE_NAME).exists() else ()
    if any(run.failure == WITHHELD for run in runs):
        return replace(stopping, ended=f"A run failed. The cause is {WITHHELD}.")
    return stopping


def _build(fields: Mapping[str, Any]) -> Stopping:
    found = Stopping(**fields)
    if not found.looks or found.scope not in ("population", "benchmark"):
        raise ValueError("no looks, or an unknown scope")
    return replace(found, looks=[_look(each) for each in fields["looks"]])


def _look(fields: Mapping[str, Any]) -> Look:
    found = Look(**fields)
    if not 0 < found.level <= 0.05:
        raise ValueError(f"a level of {found.level}")
    draws = {id: (int(problems), int(repeats)) for id, (problems, repeats) in dict(found.draws).items()}
    return replace(
        found, draws=draws, comparisons=[Evidence(**each) for each in fields.get("comparisons", ())]
    )
