"""Starts `vllm serve` on loopback, starts it again if it dies or hangs, and always stops it."""

import asyncio
import json
import logging
import os
import subprocess
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import ExitStack, asynccontextmanager, closing
from dataclasses import replace
from pathlib import Path

import aiohttp

from hrbench.base.child_process import free_port, start_child
from hrbench.engines.devices import Gpu, claim_gpus, inspected, visible_gpus
from hrbench.engines.spec import Deployment, EngineSpec
from hrbench.engines.vllm.arguments import chosen, memory_under
from hrbench.engines.vllm.failure import explain
from hrbench.engines.vllm.setup import (
    capability_for,
    find_vllm,
    fitted_options,
    lacking_vllm,
    vllm_environment,
)
from hrbench.errors import InputError, MachineError, RunError

log = logging.getLogger(__name__)

RESTARTS = 3
HEALTH_SECONDS = 5
LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
"""The values that vLLM accepts for its largest rank."""


class StartError(MachineError, RunError):
    """The server did not start. This stops the job, since every other request would fail too."""


class Server:
    def __init__(
        self,
        launch: Callable[[int], subprocess.Popen[bytes]],
        names: set[str],
        log_path: Path,
        startup_timeout: float,
    ) -> None:
        """`launch` is given a port. The server lists its model under one of the `names`."""
        self._names = names
        self._launch = launch
        self._log = log_path
        self._startup_timeout = startup_timeout
        self._running = ExitStack()
        self._starts = self._port = self._log_offset = 0
        self._mending = asyncio.Lock()
        self._lost: RunError | None = None

    @property
    def url(self) -> str:
        """The server's address, whose port changes at each start."""
        return f"http://127.0.0.1:{self._port}"

    async def start(self) -> None:
        """Starts the server, with a second try in case the port was taken or a card was not yet free."""
        self._starts += 1
        if first := await self._try_start():
            log.warning("the vLLM server %s; trying once more. Its log is %s", first, self._log)
            first_report = self._report()
            if second := await self._try_start():
                report = self._report()
                earlier = "" if report == first_report else f"\nAt the first try it {first}. {first_report}"
                self._lost = StartError(
                    f"the vLLM server did not start in two tries: it {second}. {report}{earlier}"
                )
                raise self._lost

    async def ready(self) -> int:
        """Wait for any restart, and give the number of the start that is running."""
        async with self._mending:
            if self._lost:
                raise self._lost
            return self._starts

    async def mend(self, start: int, *, hung: bool) -> None:
        """Restarts the server if the given start has died or hung. Concurrent callers restart it once."""
        async with self._mending:
            if self._lost or start != self._starts or not (hung or await self._is_healthy() is False):
                return
            what = "hung for longer than engine.timeout" if hung else "died"
            await asyncio.to_thread(self.close)
            if self._starts > RESTARTS:
                self._lost = RunError(f"the vLLM server {what}, after {RESTARTS} restarts. {self._report()}")
                raise self._lost
            log.warning("the vLLM server %s; starting it again. Its log is %s", what, self._log)
            await self.start()

    def close(self) -> None:
        self._running.close()

    async def _try_start(self) -> str | None:
        """Starts the server once, and returns what went wrong, or None."""
        last_port, self._log_offset = self._port, self._log.stat().st_size
        while self._port == last_port:
            self._port = free_port()
        log.info("starting vLLM on port %d; its log is %s", self._port, self._log)
        process = self._running.enter_context(self._launch(self._port))
        fault = f"was not up within engine.startup_timeout ({self._startup_timeout:g} s)"
        deadline = time.monotonic() + self._startup_timeout
        while time.monotonic() < deadline:
            if await self._is_healthy() and not await self._is_anothers():
                return None
            if process.poll() is not None:
                fault = f"exited with status {process.returncode}"
                break
            await asyncio.sleep(0.2)
        await asyncio.to_thread(self.close)
        return fault

    async def _is_healthy(self) -> bool | None:
        """The server's health, or None if it is too busy to say. With a dead engine it answers 503."""
        try:
            async with asyncio.timeout(HEALTH_SECONDS), aiohttp.request("GET", f"{self.url}/health") as reply:
                return reply.ok
        except TimeoutError:
            return None
        except aiohttp.ClientError:
            return False

    async def _is_anothers(self) -> bool:
        """Whether another job's server has taken the port. One that wants a key is checked by the engine."""
        try:
            async with (
                asyncio.timeout(HEALTH_SECONDS),
                aiohttp.request("GET", f"{self.url}/v1/models") as reply,
            ):
                return reply.ok and not any(
                    self._names & {model["id"], model.get("root")} for model in (await reply.json())["data"]
                )
        except (aiohttp.ClientError, TimeoutError, ValueError, LookupError, TypeError):
            return True

    def _report(self) -> str:
        """The errors in the log of the latest start."""
        text = self._log.read_bytes()[self._log_offset :].decode(errors="replace")
        return f"From {self._log}:\n{explain(text)}"


@asynccontextmanager
async def serve(spec: EngineSpec, deployment: Deployment, name: str, log_path: Path) -> AsyncIterator[Server]:
    if not (program := find_vllm()):
        raise InputError(lacking_vllm())
    given = [*deployment.serve_arguments, *spec.arguments]
    memory, theirs = memory_under(deployment.memory, given), chosen(given)
    if deployment.adapters:
        memory = replace(memory, weights_gb=memory.weights_gb + memory.vision_gb)
    capability = capability_for(theirs.get("dtype", deployment.dtype))

    def suits(gpu: Gpu) -> bool:
        return gpu.can_compute(capability) and memory.fits(gpu, deployment.gpus)

    log_path.parent.mkdir(parents=True, exist_ok=True)
    with claim_gpus(deployment.gpus, suits) as devices, log_path.open("wb") as output:

        def launch(port: int) -> subprocess.Popen[bytes]:
            fitted = fitted_options(
                memory, inspected(visible_gpus({**os.environ, **devices})), spec.concurrency
            )
            # An adapter on all linear layers covers a vision tower too, and vLLM refuses it without one.
            if deployment.adapters:
                fitted["skip-mm-profiling"] = fitted.pop("language-model-only")
            # vLLM 0.32's CPU build dies of a seeded prompt that it reads in steps, as it does a long one.
            if b"CPU Generator does not use offset" in log_path.read_bytes():
                fitted["no-enable-chunked-prefill"] = True
                fitted |= {"no-enable-prefix-caching": True} if memory.state_gb else {}
            ours = {option: value for option, value in fitted.items() if option not in theirs}
            # Of two values for one option, vLLM takes the later.
            command = [program, *_arguments(deployment, name, port, ours), *given]
            return start_child(command, {**vllm_environment(), **devices}, output)

        server = Server(launch, {name, deployment.location}, log_path, spec.startup_timeout)
        with closing(server):
            await server.start()
            yield server


def _arguments(deployment: Deployment, name: str, port: int, fitted: Mapping[str, object]) -> list[str]:
    options = {
        **fitted,
        "host": "127.0.0.1",
        "port": port,
        "served-model-name": name,
        "revision": deployment.revision,
        "tokenizer-revision": deployment.revision,
        "dtype": deployment.dtype,
        "max-model-len": deployment.context,
        "tensor-parallel-size": deployment.gpus,
        # Otherwise the model's own generation_config.json fills in sampling settings and caps replies.
        "generation-config": "vllm",
        "logprobs-mode": "raw_logprobs",
    }
    if adapters := deployment.adapters:
        rank = max(json.loads((each / "adapter_config.json").read_bytes())["r"] for each in adapters.values())
        largest = min(each for each in LORA_RANKS if each >= rank)
        options |= {"enable-lora": True, "max-lora-rank": largest, "lora-modules": True}
    given = {key: value for key, value in options.items() if value is not None}
    words = [f"--{key}" if value is True else f"--{key}={value}" for key, value in given.items()]
    modules = [json.dumps({"name": key, "path": str(folder)}) for key, folder in adapters.items()]
    return ["serve", deployment.location, *words, *modules]
