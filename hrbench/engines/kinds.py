"""One record for each kind of engine: how it is opened, what it can do and what it needs."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from hrbench.base.extras import requiring
from hrbench.engines.request import Engine
from hrbench.engines.spec import Deployment, EngineSpec
from hrbench.engines.vllm.setup import lacking_vllm
from hrbench.engines.vocabulary import Vocabulary

Opened = AbstractAsyncContextManager[Engine]


class ServedEngine(Engine, Protocol):
    def check_room(self, tokens: int) -> None:
        """Halts unless the server's context holds that many tokens."""


@dataclass(frozen=True)
class EngineKind:
    """An engine for local weights. A hosted model has its own client, and none of the `capabilities`."""

    open: Callable[[EngineSpec, Deployment, Vocabulary, Path], Opened]
    """The path is for a server's log. It imports the engine, which takes a second or more."""
    capabilities: frozenset[str] = frozenset({"continuation", "logprobs"})
    """What a method's `needs` may ask for."""
    takes_gpus: bool = True
    """True if the engine's jobs, and the trainings of its studies, get GPUs of their own."""
    is_server: bool = False
    """True if the engine takes `engine.arguments` and `engine.url`, and so is a `ServedEngine`."""
    generates_in_trainer: bool = False
    """Whether GRPO samples with TRL's colocated vLLM, and not with the trainer's own weights."""
    packages: tuple[str, ...] = ()
    """The packages of the `local` extra that it imports."""
    lacking_program: Callable[[], str | None] = lambda: None
    """Says what is not installed, and the remedy, for a job that starts it."""


def _open_vllm(spec: EngineSpec, deployment: Deployment, vocabulary: Vocabulary, log: Path) -> Opened:
    from hrbench.engines.vllm.engine import open_vllm

    return open_vllm(spec, deployment, vocabulary, log)


@asynccontextmanager
async def _open_transformers(
    spec: EngineSpec, deployment: Deployment, vocabulary: Vocabulary, _: Path
) -> AsyncIterator[Engine]:
    with requiring("local", "The transformers engine"):
        from hrbench.engines.transformers.engine import load_engine

        engine = load_engine(deployment, vocabulary, spec.concurrency)
    yield engine


ENGINE_KINDS = {
    "vllm": EngineKind(_open_vllm, is_server=True, generates_in_trainer=True, lacking_program=lacking_vllm),
    "transformers": EngineKind(_open_transformers, takes_gpus=False, packages=("torch", "transformers")),
}
