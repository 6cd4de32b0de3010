"""Whether this machine's cards, driver and memory can serve and train a model."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution

from hrbench.doctor.missing import Missing
from hrbench.engines.devices import Gpu, driver_version
from hrbench.models.size import serving_gb
from hrbench.models.spec import ModelSpec
from hrbench.study.footprint import Footprint
from hrbench.study.recipe import Recipe

SMALLEST_GPU_JOB_GB = 1
DRIVERS = {12: 525, 13: 580}
"""The oldest driver that NVIDIA allows for each major version of CUDA."""
LOCKED_CUDA = 13
ELSEWHERE = "Run it on another machine, or on a cluster (docs/clusters.md)."


def gpu_lacks(spec: ModelSpec, recipes: Sequence[Recipe], gpus: Sequence[Gpu]) -> Iterator[Missing]:
    """For a model that vLLM serves here, and the recipes that are left to train on it."""
    if serving_gb(spec) < SMALLEST_GPU_JOB_GB:
        return
    footprints = [Footprint(spec, recipe) for recipe in recipes]
    for topic, fault in (
        ("GPUs", _driver_fault()),
        ("GPUs", _serving_fault(spec, gpus)),
        ("GPUs", _count_fault(recipes, gpus) or _card_fault(footprints, gpus)),
        ("Memory", _host_fault(footprints) if gpus else None),
    ):
        if fault:
            yield Missing(topic, fault, (spec.id,))


def _driver_fault() -> str | None:
    version, cuda = driver_version(), _cuda_version()
    if version is None or int(version.partition(".")[0]) >= DRIVERS.get(cuda, 0):
        return None
    return (
        f"The NVIDIA driver is {version}, and CUDA {cuda} needs {DRIVERS[cuda]} or later. Upgrade it. "
        "If NVIDIA's forward-compatibility package is installed, skip this check with doctor=false."
    )


def _cuda_version() -> int:
    """That of the installed torch, which names it in its version or its requirements, or else the lock's."""
    with suppress(PackageNotFoundError):
        torch = distribution("torch")
        if found := re.search(r"[+-]cu(\d\d)", " ".join([torch.version, *(torch.requires or ())])):
            return int(found[1])
    return LOCKED_CUDA


def _serving_fault(spec: ModelSpec, gpus: Sequence[Gpu]) -> str | None:
    needed = serving_gb(spec)

    def fits(count: int) -> bool:
        return count <= len(gpus) and _smallest(gpus, count) * count >= needed

    if fits(spec.gpus):
        return None
    remedy = ELSEWHERE
    if count := next((count for count in (1, 2, 4, 8) if fits(count)), None):
        remedy = f"It fits on {count}: use set=overrides.models.{spec.id}.gpus={count}."
    count_needed = "1 GPU" if spec.gpus == 1 else f"{spec.gpus} GPUs"
    each = math.ceil(needed / spec.gpus)
    return f"It needs {count_needed} of about {each} GB, and there {_there(gpus)}. {remedy}"


def _count_fault(recipes: Sequence[Recipe], gpus: Sequence[Gpu]) -> str | None:
    if (most := max((recipe.processes for recipe in recipes), default=0)) <= len(gpus):
        return None
    remedy = ELSEWHERE
    if gpus:
        remedy = (
            f"Use set=overrides.training.*.processes={len(gpus)}, which makes each step smaller and needs "
            "more of each card, or a cluster (docs/clusters.md)."
        )
    return f"Training needs {most} GPUs at once, and there {_there(gpus)}. {remedy}"


def _card_fault(footprints: Sequence[Footprint], gpus: Sequence[Gpu]) -> str | None:
    too_large = [
        f"{each.recipe.id} {math.ceil(each.card_gb)} GB"
        for each in footprints
        if each.card_gb > _smallest(gpus, each.recipe.processes)
    ]
    if not too_large:
        return None
    return (
        f"Training needs larger cards ({', '.join(too_large)}), and there {_there(gpus)}. "
        "Keep fsdp on, train adapters, or change GRPO's vllm_memory (docs/training.md)."
    )


def _host_fault(footprints: Sequence[Footprint]) -> str | None:
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    largest = max(footprints, key=lambda each: each.host_gb, default=None)
    if not largest or largest.host_gb <= installed:
        return None
    return (
        f"Training {largest.recipe.id} needs about {largest.host_gb:,.0f} GB of host memory, and this "
        f"machine has {installed:,.0f}. {ELSEWHERE}"
    )


def _smallest(gpus: Sequence[Gpu], count: int) -> float:
    """Of the `count` largest. Each card of a job gets an equal part, so that one decides."""
    return sorted((gpu.memory_gb or math.inf for gpu in gpus), reverse=True)[count - 1]


def _there(gpus: Sequence[Gpu]) -> str:
    if not gpus:
        return "is none"
    kinds = dict.fromkeys(gpu.name + (f", {int(gpu.memory_gb)} GB" if gpu.memory_gb else "") for gpu in gpus)
    return f"{'is' if len(gpus) == 1 else 'are'} {len(gpus)} ({'; '.join(kinds)})"
