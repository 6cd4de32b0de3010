"""An engine that starts at its first request, so that a job whose work is all stored starts none."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path

from hrbench.engines.request import Engine, Generation, Request
from hrbench.engines.spec import Deployment, EngineSpec
from hrbench.engines.vocabulary import Vocabulary
from hrbench.extras import requiring


class LazyEngine:
    """What it starts is stopped when `stack` closes."""

    def __init__(
        self,
        spec: EngineSpec,
        deployment: Deployment,
        vocabulary: Vocabulary,
        log_path: Path,
        stack: AsyncExitStack,
    ) -> None:
        self._spec = spec
        self._deployment = deployment
        self._vocabulary = vocabulary
        self._log_path = log_path
        self._stack = stack
        self._starting: asyncio.Task[Engine] | None = None

    async def generate(self, request: Request) -> Generation:
        self._starting = self._starting or asyncio.create_task(self._start())
        return await (await self._starting).generate(request)

    async def _start(self) -> Engine:
        if self._spec.kind == "vllm":
            from hrbench.engines.vllm import open_vllm

            return await self._stack.enter_async_context(
                open_vllm(self._spec, self._deployment, self._vocabulary, self._log_path)
            )
        with requiring("local", "The transformers engine"):
            from hrbench.engines.in_process import load_engine

            return load_engine(self._deployment, self._vocabulary, self._spec.concurrency)
