"""Finished weights in the store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from hrbench.base.files import read_json, reading

EXAMPLES_FILE = "examples.sha256"
"""The file in a checkpoint's folder that holds the digest of the examples that training began with."""

Metrics = Sequence[Mapping[str, float]]
"""What each step of a training logged."""


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    digest: str
    """The digest of its weights, which is its name among the store's generations."""
    is_adapter: bool
    processes: int | None = None
    """How many processes trained it. Version 0.1 did not record them."""
    coefficients: Sequence[float] = ()
    """Those of a fitted scorer. Such a checkpoint stands for the base model's weights."""

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        """The checkpoint in a folder, or None until training has finished and its weights are checked."""
        if not (path := folder / "checkpoint.json").exists():
            return None
        remedy = "Restore it from a copy, or delete its folder to train again."
        fields = read_json(path, remedy)
        with reading(path, remedy):
            later = fields.get("processes"), fields.get("coefficients", ())
            return cls(folder, fields["digest"], fields["is_adapter"], *later)

    @property
    def weights(self) -> Path:
        return self.folder.resolve() / "weights"


def earned_nothing(metrics: Metrics) -> bool:
    return {step.get("reward") for step in metrics} == {0}
