"""Starts `vllm serve` on loopback, starts it again if it dies or hangs, and always stops it."""

import asyncio
import json
import logging
import os
import shutil
import subprocess
import sysconfig
import time
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, closing
from pathlib import Path

import aiohttp

from hrbench.base.child_process import free_port, start_child
from hrbench.base.extras import install_command
from hrbench.engines.devices import claim_gpus
from hrbench.engines.spec import Deployment, EngineSpec
from hrbench.errors import InputError, RunError

log = logging.getLogger(__name__)

LOG_LINES = 40
RESTARTS = 3
HEALTH_SECONDS = 5
LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
"""The values that vLLM accepts for its largest rank."""


class Server:
    def __init__(
        self, launch: Callable[[], subprocess.Popen[bytes]], port: int, log_path: Path, startup_timeout: float
    ) -> None:
        self.url = f"http://127.0.0.1:{port}"
        self._launch = launch
        self._log = log_path
        self._startup_timeout = startup_timeout
        self._running = ExitStack()
        self._starts = 0
        self._mending = asyncio.Lock()
        self._lost: str | None = None

    async def start(self) -> None:
        self._starts += 1
        self._process = self._running.enter_context(self._launch())
        deadline = time.monotonic() + self._startup_timeout
        while not await self._is_healthy():
            if self._process.poll() is not None:
                raise self._lose(f"exited with status {self._process.returncode}")
            if time.monotonic() > deadline:
                raise self._lose(f"was not up within engine.startup_timeout ({self._startup_timeout:g} s)")
            await asyncio.sleep(0.2)

    async def ready(self) -> int:
        """Wait for any restart, and give the number of the start that is running."""
        async with self._mending:
            if self._lost:
                raise RunError(self._lost)
            return self._starts

    async def mend(self, start: int, *, hung: bool) -> None:
        """Called after a request to that start failed. Of all that fail together, the first restarts it."""
        async with self._mending:
            if self._lost or start != self._starts or not (hung or await self._is_healthy() is False):
                return
            what = "hung for longer than engine.timeout" if hung else "died"
            await asyncio.to_thread(self.close)
            if self._starts > RESTARTS:
                raise self._lose(f"{what}, after {RESTARTS} restarts")
            log.warning("the vLLM server %s; starting it again. Its log is %s", what, self._log)
            await self.start()

    def close(self) -> None:
        self._running.close()

    async def _is_healthy(self) -> bool | None:
        """None if it is too busy to say. A server whose engine has died answers 503 until it exits."""
        try:
            async with asyncio.timeout(HEALTH_SECONDS), aiohttp.request("GET", f"{self.url}/health") as reply:
                return reply.ok
        except TimeoutError:
            return None
        except aiohttp.ClientError:
            return False

    def _lose(self, what: str) -> RunError:
        tail = self._log.read_text(encoding="utf-8", errors="replace").splitlines()[-LOG_LINES:]
        self._lost = "\n".join([f"the vLLM server {what}. The end of {self._log}:", *tail])
        return RunError(self._lost)


def find_vllm() -> str | None:
    """The `vllm` on PATH, or else the one installed beside hrbench."""
    return shutil.which("vllm", path=os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")]))


@asynccontextmanager
async def serve(spec: EngineSpec, deployment: Deployment, name: str, log_path: Path) -> AsyncIterator[Server]:
    if not (program := find_vllm()):
        raise InputError(
            f"`vllm` is not installed. Install it with `{install_command('vllm')}`, "
            "name a running server with engine.url, or use engine=transformers."
        )
    log_path.parent.mkdir(parents=True, exist_ok=True)
    with claim_gpus(deployment.gpus) as devices, log_path.open("wb") as output:
        port = free_port()
        command = [program, *_arguments(deployment, name, port), *deployment.serve_arguments, *spec.arguments]
        environment = {**devices, "VLLM_NO_USAGE_STATS": "1"}
        log.info("starting vLLM on port %d; its log is %s", port, log_path)
        server = Server(
            lambda: start_child(command, environment, output), port, log_path, spec.startup_timeout
        )
        with closing(server):
            await server.start()
            yield server


def _arguments(deployment: Deployment, name: str, port: int) -> list[str]:
    options = {
        "--host": "127.0.0.1",
        "--port": port,
        "--served-model-name": name,
        "--revision": deployment.revision,
        "--tokenizer-revision": deployment.revision,
        "--dtype": deployment.dtype,
        "--max-model-len": deployment.context,
        "--tensor-parallel-size": deployment.gpus,
        # Otherwise the model's own generation_config.json fills in sampling settings and caps replies.
        "--generation-config": "vllm",
        "--logprobs-mode": "raw_logprobs",
    }
    arguments = ["serve", deployment.location]
    arguments += [f"{option}={value}" for option, value in options.items() if value is not None]
    if deployment.adapters:
        rank = max(
            json.loads((folder / "adapter_config.json").read_bytes())["r"]
            for folder in deployment.adapters.values()
        )
        arguments += [
            "--enable-lora",
            f"--max-lora-rank={min(r for r in LORA_RANKS if r >= rank)}",
            "--lora-modules",
        ]
        arguments += [
            json.dumps({"name": key, "path": str(folder)}) for key, folder in deployment.adapters.items()
        ]
    return arguments
