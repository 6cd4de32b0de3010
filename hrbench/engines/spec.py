"""A study's engine settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hrbench.engines.memory import ServerMemory


@dataclass(frozen=True)
class EngineSpec:
    """A study's engine settings. `kind` and some `arguments` decide the replies, and the rest the speed."""

    kind: str = "vllm"
    url: str | None = field(default=None, compare=False)
    concurrency: int = field(default=256, compare=False)
    threads: int | None = field(default=None, compare=False)
    attempts: int = field(default=6, compare=False)
    timeout: float = field(default=600, compare=False)
    startup_timeout: float = field(default=3600, compare=False)
    arguments: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Deployment:
    """The weights that one engine holds."""

    location: str
    """A folder, or an id on the hub."""
    revision: str | None
    dtype: str
    context: int
    gpus: int = 1
    adapters: Mapping[str, Path] = field(default_factory=dict)
    """LoRA adapters by their digest."""
    served_as: str | None = None
    serve_arguments: tuple[str, ...] = ()
    memory: ServerMemory = field(default_factory=ServerMemory)
