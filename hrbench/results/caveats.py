"""The faults found on opening results: caveats about all of them, and runs that no verdict may use."""

from typing import Literal, NamedTuple


class Caveat(NamedTuple):
    kind: Literal["edited", "stale", "unchecked", "selection", "reference"]
    text: str


class Unusable(NamedTuple):
    kind: Literal["edited", "stale", "incomplete"]
    detail: str
    """The reason, as the rest of a sentence that begins with the run's name."""
