"""What vLLM needs of a machine, and how it is set up there, in a server and inside a trainer alike."""

import os
import shutil
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from hrbench.base.extras import install_command
from hrbench.engines.devices import Gpu
from hrbench.engines.memory import SHARE, ServerMemory

OLDEST_CAPABILITY = 7.5
"""The oldest compute capability that CUDA 13 builds for."""
BFLOAT16_CAPABILITY = 8.0
COMPILER_REMEDY = "Install gcc, as with `apt install gcc libc6-dev`, or name a C compiler in CC."
HEADERS_REMEDY = "Install Python's headers, as with `apt install python3-dev`, or use a Python from conda."


def find_vllm() -> str | None:
    """The `vllm` on PATH, or else the one installed beside hrbench."""
    return shutil.which("vllm", path=os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")]))


def lacking_vllm() -> str | None:
    remedies = "name a running server with --set engine.url=URL, or use --engine=transformers"
    return None if find_vllm() else f"vLLM is not installed. Run `{install_command('vllm')}`, {remedies}."


def vllm_environment() -> dict[str, str]:
    """The environment variables that vLLM needs without a CUDA toolkit or an activated environment."""
    # vLLM looks on PATH for the programs that were installed with it, such as ninja.
    beside = [str(Path(program).resolve().parent)] if (program := find_vllm()) else []
    path, folders = os.get_exec_path(), dict.fromkeys([*beside, sysconfig.get_path("scripts")])
    return {
        "PATH": os.pathsep.join([*(folder for folder in folders if folder not in path), *path]),
        "VLLM_NO_USAGE_STATS": "1",
        # That sampler is compiled with nvcc when vLLM warms up, and a seeded request never uses it.
        "VLLM_USE_FLASHINFER_SAMPLER": os.environ.get("VLLM_USE_FLASHINFER_SAMPLER", "0"),
    }


def capability_for(dtype: str) -> float:
    return BFLOAT16_CAPABILITY if dtype == "bfloat16" else OLDEST_CAPABILITY


def fitted_options(memory: ServerMemory, gpus: Sequence[Gpu], most: int) -> dict[str, object]:
    """vLLM's options for these cards and at most that many sequences. None of them changes a reply."""
    options: dict[str, object] = {"language-model-only": True}
    if not gpus:
        return options
    options["max-num-seqs"] = memory.sequences(gpus, most)
    share = min(map(memory.share_of, gpus))
    # On a card that is too full the default stays, so that vLLM's own error gives the free memory.
    if share < (memory.share or SHARE) and all(memory.fits(gpu, len(gpus)) for gpu in gpus):
        options["gpu-memory-utilization"] = share
    # On these cards alone (B200, B300) vLLM prefers FlashInfer's attention, which nvcc compiles.
    if any(int(gpu.capability or 0) == 10 for gpu in gpus) and not _has_nvcc():
        options["attention-backend"] = "TRITON_ATTN"
    return options


def _has_nvcc() -> bool:
    toolkit = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH") or "/usr/local/cuda"
    return bool(shutil.which("nvcc", path=os.pathsep.join([vllm_environment()["PATH"], f"{toolkit}/bin"])))
