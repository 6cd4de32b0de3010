"""One missing prerequisite, or one warning."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from hrbench.models.spec import ModelSpec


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


def retirement(
    spec: ModelSpec, remedy: str, models: tuple[str, ...] = (), datasets: tuple[str, ...] = ()
) -> Iterator[Missing]:
    """Reports a hosted model that its host is retiring."""
    if not (spec.hosted and (day := spec.hosted.retires)):
        return
    if (days := (day - date.today()).days) > 0:
        text = (
            f"{spec.hosted.model} is reported to retire on {day}, in {days} day{'s' * (days > 1)}. "
            f"If the work will not be done by then, decide now. {remedy}"
        )
    else:
        text = (
            f"{spec.hosted.model} is reported to have retired on {day}. {remedy} "
            f"If your host still serves it, use --set overrides.models.{spec.id}.hosted.retires=null."
        )
    yield Missing("Retirement", text, models, datasets, blocks=days <= 0)
