"""The `grading` block of a dataset manifest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Limits:
    """What a generated program may use on one test."""

    seconds: float = 6.0
    memory_mb: int = 2048
    output_mb: int = 16
    processes: int = 16


@dataclass(frozen=True)
class GradingSpec:
    """A dataset's grading settings. `dataset.schema.json` describes each field."""

    text: Literal["answer", "whole"] = "answer"
    comparison: Literal["lines", "exact"] = "lines"
    tolerance: float = 1e-6
    unfenced: bool = True
    sandbox: bool = True
    limits: Limits = Limits()

    @classmethod
    def from_manifest(cls, fields: Mapping[str, Any]) -> Self:
        return cls(**{**fields, "limits": Limits(**fields.get("limits", {}))})
