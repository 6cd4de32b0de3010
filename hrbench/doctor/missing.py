"""One missing prerequisite, or one warning."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Missing:
    topic: str
    text: str
    """What is missing, and the remedy."""
    models: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()
    """The models and datasets that this holds up. If both are empty, it holds up everything."""
    blocks: bool = True
    """False for a warning, which does not keep the workflow from starting."""
