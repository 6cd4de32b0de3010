"""Starts `vllm serve` on loopback, waits until it answers, and always stops it."""

import asyncio
import json
import logging
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import aiohttp

from hrbench.engines.devices import claim_gpus
from hrbench.engines.spec import Deployment, EngineSpec
from hrbench.errors import InputError, RunError

log = logging.getLogger(__name__)

LOG_LINES = 40
LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
"""The values that vLLM accepts for its largest rank."""


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen[bytes]
    log: Path

    def check_alive(self) -> None:
        if self.process.poll() is not None:
            raise self.failure(f"exited with status {self.process.returncode}")

    def failure(self, what: str) -> RunError:
        tail = self.log.read_text(encoding="utf-8", errors="replace").splitlines()[-LOG_LINES:]
        return RunError("\n".join([f"the vLLM server {what}. The end of {self.log}:", *tail]))


def find_vllm() -> str | None:
    """The `vllm` on PATH, or else the one installed beside hrbench."""
    return shutil.which("vllm", path=os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")]))


@asynccontextmanager
async def serve(spec: EngineSpec, deployment: Deployment, name: str, log_path: Path) -> AsyncIterator[Server]:
    if not (program := find_vllm()):
        raise InputError(
            "`vllm` is not installed. Install it with `pip install '.[vllm]'` in the checkout, "
            "name a running server with engine.url, or use engine=transformers."
        )
    log_path.parent.mkdir(parents=True, exist_ok=True)
    with claim_gpus(deployment.gpus) as devices, log_path.open("wb") as output:
        port = _free_port()
        command = [program, *_arguments(deployment, name, port), *deployment.serve_arguments, *spec.arguments]
        log.info("starting vLLM on port %d; its log is %s", port, log_path)
        # Leaving this block closes the tether's stdin and waits for it.
        with subprocess.Popen(
            [sys.executable, "-m", "hrbench.engines.tether", *command],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            env={**os.environ, **devices, "VLLM_NO_USAGE_STATS": "1"},
        ) as process:
            server = Server(f"http://127.0.0.1:{port}/v1", process, log_path)
            await _wait_until_ready(server, spec.startup_timeout)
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


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


async def _wait_until_ready(server: Server, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=5)) as session:
        while time.monotonic() < deadline:
            server.check_alive()
            with suppress(aiohttp.ClientError, TimeoutError):
                async with session.get(server.url.removesuffix("v1") + "health") as response:
                    if response.ok:
                        return
            await asyncio.sleep(0.5)
    raise server.failure(f"did not answer within engine.startup_timeout ({timeout:g} s)")
