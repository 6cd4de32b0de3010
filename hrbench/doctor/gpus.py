"""Whether this machine's cards, driver, compiler and memory can serve and train a model."""

import math
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from hrbench.doctor.missing import Missing
from hrbench.engines.devices import Gpu, driver_version
from hrbench.engines.memory import SHARE, ServerMemory
from hrbench.engines.vllm.arguments import chosen
from hrbench.engines.vllm.setup import (
    BFLOAT16_CAPABILITY,
    COMPILER_REMEDY,
    HEADERS_REMEDY,
    OLDEST_CAPABILITY,
    capability_for,
    find_vllm,
    vllm_environment,
)
from hrbench.models.size import server_memory, serving_gb
from hrbench.models.spec import ModelSpec
from hrbench.study.footprint import Footprint
from hrbench.study.recipe import Recipe

SMALLEST_GPU_JOB_GB = 1
DRIVERS = {12: 525, 13: 580}
"""The oldest driver that NVIDIA allows for each major version of CUDA."""
LOCKED_CUDA = 13
ELSEWHERE = "Run it on another machine, or on a cluster (docs/clusters.md)."
OCCUPIED = "End the programs that nvidia-smi lists, or wait for them."
CROWDED = 0.8
"""Doctor warns if vLLM can have less than this share of a card."""
PRINT_HEADERS = "import sysconfig; print(sysconfig.get_paths('posix_prefix')['include'])"
"""A program that prints the folder in which Triton looks for Python's headers."""


def gpu_lacks(
    spec: ModelSpec, arguments: Sequence[str], recipes: Sequence[Recipe], gpus: Sequence[Gpu]
) -> Iterator[Missing]:
    """Reports what the GPUs lack for serving a model with vLLM and for training its remaining recipes."""
    if serving_gb(spec) < SMALLEST_GPU_JOB_GB:
        return
    footprints, memory = [Footprint(spec, recipe) for recipe in recipes], server_memory(spec, arguments)
    capability = capability_for(chosen([*spec.serve_arguments, *arguments]).get("dtype", spec.dtype))
    able = [gpu for gpu in gpus if gpu.can_compute(capability)]
    serving = _age_fault(spec, capability, gpus) or _serving_fault(spec, memory, able)
    for topic, fault in (
        ("GPUs", _driver_fault()),
        ("GPUs", serving),
        ("GPUs", _count_fault(recipes, gpus) or _card_fault(footprints, gpus)),
        ("Memory", _host_fault(footprints) if gpus else None),
    ):
        if fault:
            yield Missing(topic, fault, (spec.id,))
    crowded = [gpu for gpu in able if memory.share_of(gpu) < min(CROWDED, memory.share or SHARE)]
    if not serving and len(able) - len(crowded) < spec.gpus:
        text = (
            f"Other programs leave only part of the memory ({_free(crowded)}), so generating may be slower."
        )
        yield Missing("GPUs", f"{text} {OCCUPIED}", (spec.id,), blocks=False)


def compiler_lacks(model: str, *, training: bool) -> Iterator[Missing]:
    """Reports a missing C compiler or Python headers, which Triton needs to compile its launcher."""
    compilers = [os.environ["CC"]] if "CC" in os.environ else ["gcc", "clang"]
    if not any(shutil.which(name, path=vllm_environment()["PATH"]) for name in compilers):
        text = f"vLLM needs a C compiler, and there is no {' or '.join(compilers)}. {COMPILER_REMEDY}"
        yield Missing("Programs", text, (model,))
    # The `vllm` on PATH may belong to another environment than the trainer does.
    beside = shutil.which("python", path=Path(find_vllm() or sys.executable).resolve().parent)
    for python in dict.fromkeys([beside or sys.executable, *([sys.executable] if training else [])]):
        folder = subprocess.run([python, "-P", "-c", PRINT_HEADERS], capture_output=True, text=True).stdout
        if folder and not (header := Path(folder.strip(), "Python.h")).exists():
            yield Missing("Programs", f"vLLM needs {header}, which is missing. {HEADERS_REMEDY}", (model,))


def _driver_fault() -> str | None:
    version, cuda = driver_version(), _cuda_version()
    if version is None or int(version.partition(".")[0]) >= DRIVERS.get(cuda, 0):
        return None
    return (
        f"The NVIDIA driver is {version}, and CUDA {cuda} needs {DRIVERS[cuda]} or later. Upgrade it. "
        "If NVIDIA's forward-compatibility package is installed, run with --no-doctor."
    )


def _cuda_version() -> int:
    """The CUDA version of the installed torch, or else that of the lock file."""
    with suppress(PackageNotFoundError):
        torch = distribution("torch")
        if found := re.search(r"[+-]cu(\d\d)", " ".join([torch.version, *(torch.requires or ())])):
            return int(found[1])
    return LOCKED_CUDA


def _age_fault(spec: ModelSpec, capability: float, gpus: Sequence[Gpu]) -> str | None:
    old = [gpu for gpu in gpus if not gpu.can_compute(capability)]
    if not old or len(gpus) - len(old) >= spec.gpus:
        return None
    remedy = ELSEWHERE
    if sum(gpu.can_compute(OLDEST_CAPABILITY) for gpu in gpus) >= spec.gpus > len(gpus) - len(old):
        remedy = (
            f"float16 does not, but gives other replies: use --set overrides.models.{spec.id}.dtype=float16."
        )
    return f"vLLM in {spec.dtype} needs {_capability(capability, old)}. {remedy}"


def _serving_fault(spec: ModelSpec, memory: ServerMemory, gpus: Sequence[Gpu]) -> str | None:
    def fits(count: int, cards: Sequence[Gpu]) -> bool:
        return sum(memory.fits(gpu, count) for gpu in cards) >= count

    if fits(spec.gpus, gpus):
        return None
    count_needed = "1 GPU" if spec.gpus == 1 else f"{spec.gpus} GPUs"
    needs = f"It needs {count_needed} of about {math.ceil(memory.card_gb(spec.gpus))} GB"
    if fits(spec.gpus, _idle(gpus)):
        remedy = " Or lower --gpu-memory-utilization, which must all be free." if memory.share else ""
        return f"{needs}, and other programs hold too much ({_free(gpus)}). {OCCUPIED}{remedy}"
    remedy = ELSEWHERE
    if count := next((count for count in (1, 2, 4, 8) if fits(count, gpus)), None):
        remedy = f"It fits on {count}: use --set overrides.models.{spec.id}.gpus={count}."
    return f"{needs}, and there {_there(gpus)}. {remedy}"


def _count_fault(recipes: Sequence[Recipe], gpus: Sequence[Gpu]) -> str | None:
    if (most := max((recipe.processes for recipe in recipes), default=0)) <= len(gpus):
        return None
    remedy = ELSEWHERE
    if gpus:
        remedy = (
            f"Use --set 'overrides.training.*.processes={len(gpus)}', which makes each step smaller and "
            "needs more of each card, or a cluster (docs/clusters.md)."
        )
    return f"Training needs {most} GPUs at once, and there {_there(gpus)}. {remedy}"


def _card_fault(footprints: Sequence[Footprint], gpus: Sequence[Gpu]) -> str | None:
    def too_large(cards: Sequence[Gpu]) -> str:
        return ", ".join(
            f"{each.recipe.id} {math.ceil(each.card_gb)} GB"
            for each in footprints
            if sum(map(each.fits, cards)) < each.recipe.processes
        )

    old = [gpu for gpu in gpus if not gpu.can_compute(BFLOAT16_CAPABILITY)]
    if any(each.recipe.processes > len(gpus) - len(old) for each in footprints):
        return f"Training is in bfloat16, which needs {_capability(BFLOAT16_CAPABILITY, old)}. {ELSEWHERE}"
    if recipes := too_large(_idle(gpus)):
        return (
            f"Training needs larger cards ({recipes}), and there {_there(gpus)}. "
            "Keep fsdp on, train adapters, or change GRPO's vllm_memory (docs/training.md)."
        )
    if recipes := too_large(gpus):
        return f"Training needs more ({recipes}) than other programs leave ({_free(gpus)}). {OCCUPIED}"
    return None


def _host_fault(footprints: Sequence[Footprint]) -> str | None:
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    largest = max(footprints, key=lambda each: each.host_gb, default=None)
    if not largest or largest.host_gb <= installed:
        return None
    return (
        f"Training {largest.recipe.id} needs about {largest.host_gb:,.0f} GB of host memory, and this "
        f"machine has {installed:,.0f}. {ELSEWHERE}"
    )


def _idle(gpus: Sequence[Gpu]) -> list[Gpu]:
    return [replace(gpu, free_gb=None) for gpu in gpus]


def _free(gpus: Sequence[Gpu]) -> str:
    return "; ".join(
        f"GPU {gpu.index} has {gpu.free_gb:.0f} of {gpu.memory_gb:.0f} GB free"
        for gpu in gpus
        if gpu.memory_gb and gpu.free_gb is not None
    )


def _capability(needed: float, old: Sequence[Gpu]) -> str:
    kinds = dict.fromkeys(f"{gpu.name} has {gpu.capability}" for gpu in old)
    return f"compute capability {needed} or more, and {', '.join(kinds)}"


def _there(gpus: Sequence[Gpu]) -> str:
    if not gpus:
        return "is none"
    kinds = dict.fromkeys(gpu.name + (f", {int(gpu.memory_gb)} GB" if gpu.memory_gb else "") for gpu in gpus)
    return f"{'is' if len(gpus) == 1 else 'are'} {len(gpus)} ({'; '.join(kinds)})"
