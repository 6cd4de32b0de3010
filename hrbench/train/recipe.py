"""A training manifest as typed objects. `training.schema.json` describes each field."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from hrbench.engines.request import Sampling
from hrbench.manifests.catalog import Manifest
from hrbench.models.modes import Mode


@dataclass(frozen=True)
class Rollouts:
    samples: int = 8
    budgets: tuple[int, ...] = ()
    sampling: Sampling = Sampling(temperature=0.7, max_tokens=8192)

    @property
    def modes(self) -> list[Mode]:
        return [Mode.NO_THINK, *map(Mode.within, self.budgets), Mode.THINK]


@dataclass(frozen=True)
class Lora:
    rank: int = 32
    alpha: float = 64
    modules: str | tuple[str, ...] = "all-linear"


@dataclass(frozen=True)
class Optimiser:
    learning_rate: float
    epochs: float = 1
    batch_size: int = 4
    accumulation: int = 1
    warmup: float = 0
    weight_decay: float = 0
    max_length: int = 122_880
    beta: float = 0
    group_size: int = 8
    temperature: float = 1.0


@dataclass(frozen=True)
class Recipe:
    """Its digest covers what decides the trained weights."""

    id: str = field(compare=False)
    task: str
    algorithm: str
    dataset: str = field(compare=False)
    grader_version: int
    optimiser: Optimiser
    rollouts: Rollouts = Rollouts()
    parameters: Mapping[str, Any] = field(default_factory=dict)
    lora: Lora | None = None
    seed: int = 42
    processes: int = 1
    after: str | None = field(default=None, compare=False)
    save_steps: int = field(default=50, compare=False)
    fsdp: bool = field(default=True, compare=False)

    @classmethod
    def from_manifest(cls, manifest: Manifest) -> Self:
        fields = manifest.fields
        rollouts, lora = fields.get("rollouts", {}), fields.get("lora")
        if lora and isinstance(lora.get("modules"), list):
            lora = lora | {"modules": tuple(lora["modules"])}
        plain = "task algorithm dataset grader_version parameters seed processes after save_steps fsdp"
        recipe = cls(
            id=manifest.id,
            optimiser=Optimiser(**fields["optimiser"]),
            rollouts=Rollouts(
                rollouts.get("samples", Rollouts.samples),
                tuple(rollouts.get("budgets", ())),
                Sampling(**vars(Rollouts.sampling) | rollouts.get("sampling", {})),
            ),
            lora=None if lora is None else Lora(**lora),
            **{name: fields[name] for name in plain.split() if name in fields},
        )
        return recipe
