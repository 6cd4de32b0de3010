"""The rule by which `settle` stopped generating, and what it saw at each look.

Results that were stopped on a verdict must be judged at the level of that look, so `study.json` holds it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from hrbench.base.files import read_json, write_json
from hrbench.base.typed_records import as_record

STOPPING = "stopping.json"
"""A copy of the rule beside the report, for readers."""
UNDER_WAY = "work/settling.json"
"""The file that takes the rule from `settle` to the tables stage."""
PILOT_LEVEL = 0.001
"""The level of the look at the first few answers, which only a very wide gap should decide."""

Scope = Literal["population", "benchmark"]
Draws = Mapping[str, tuple[int, int]]
"""For each dataset, how many problems of the seeded order are answered, and in how many repeats."""


@dataclass(frozen=True)
class Evidence:
    """One comparison of a claim, which is decided when its interval clears `threshold`."""

    subject: str
    """The name of the quantity in `estimate`, which stays the same from look to look."""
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
    level: Annotated[float, Field(gt=0, le=0.05)]
    """The level of each one-sided test, before any correction."""
    verdict: str | None = None
    """The verdict, which like the fields below is unset until the look's answers are there."""
    tokens: int = 0
    """The tokens of all the answers so far, stored or fresh."""
    pass_tokens: int = 0
    """What one answer to every problem in every run costs, as far as these answers tell."""
    comparisons: Sequence[Evidence] = ()


@dataclass(frozen=True)
class Stopping:
    claim: str
    scope: Scope
    budget: str
    """The budget as the user gave it, such as `3x` or `50M`."""
    looks: Annotated[Sequence[Look], Field(min_length=1)]
    """The looks so far. The last one is at the rows that the folder holds."""
    ended: str | None = None
    """Why settling stopped, in a sentence. None if it has not."""
    earlier: Sequence[str] = ()
    """The other budgets with which the claim was tried in this folder."""
    earlier_scopes: Sequence[Scope] = ()
    """The scope of each of those. A folder that lists none tried them all in its own scope."""

    def tried(self) -> list[tuple[str, Scope]]:
        """The earlier budgets, each with its scope."""
        return list(zip(self.earlier, self.earlier_scopes or [self.scope] * len(self.earlier), strict=False))


def write_stopping(path: Path, stopping: Stopping) -> None:
    write_json(path, asdict(stopping))


def read_stopping(path: Path) -> Stopping:
    remedy = "Run `hrbench settle` again."
    stopping: Stopping = read_json(path, remedy, lambda fields: as_record(Stopping, fields))
    return stopping
