"""One missing prerequisite, or one warning."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Missing:
    topic: str
    text: str
    """What is missing, and the remedy."""
    models: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()
    """What it holds up. With neither, everything."""
    blocks: bool = True
    """If not, it is a warning, and the workflow starts all the same."""
