"""Room for generations, checkpoints and downloaded weights."""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from hrbench.doctor.lack import Lack
from hrbench.study.backlog import Backlog

BYTES_PER_TOKEN = 6
"""Our allowance for a token's id, scores and two copies of its text, compressed."""
TRAINER_STATE = 6
"""A saved step holds 32-bit weights and Adam's two moments: six times the 16-bit weights."""


def disk_lacks(backlog: Backlog, models: Collection[str]) -> Iterator[Lack]:
    """`models` are those that still have to generate."""
    needs: dict[int, list[tuple[Path, str, float]]] = defaultdict(list)
    for path, what, gb in _needs(backlog, models):
        place = next(folder for folder in (path.resolve(), *path.resolve().parents) if folder.exists())
        if gb:
            needs[place.stat().st_dev].append((place, what, gb))
    for items in needs.values():
        place = items[0][0]
        total, free = sum(gb for *_, gb in items), shutil.disk_usage(place).free / 1e9
        if total > free:
            parts = ", ".join(f"{gb:,.1f} for {what}" for _, what, gb in items)
            yield Lack(
                "Disk",
                f"{place} has {free:,.1f} GB free, and the work needs about {total:,.1f} ({parts}). "
                "Move the store with store=DIR, and the downloads with HF_HOME.",
            )


def _needs(backlog: Backlog, models: Collection[str]) -> Iterator[tuple[Path, str, float]]:
    study, store = backlog.plan.study, backlog.plan.store.root
    tokens = sum(load.tokens or 0 for load in backlog.loads() if load.model in models)
    yield store, "generations", tokens * BYTES_PER_TOKEN / 1e9
    sizes = [
        study.models[job.model].weights_gb
        for job in backlog.untrained
        if not study.recipes[job.trainings[0].recipe].lora
    ]
    yield store, "checkpoints", sum(sizes) + TRAINER_STATE * max(sizes, default=0)
    fetched = [spec for id in models if (spec := study.models[id]).hub and not (spec.path or spec.hosted)]
    if fetched and not study.engine.url:
        from huggingface_hub.constants import HF_HUB_CACHE

        cache = Path(HF_HUB_CACHE)
        absent = [
            spec
            for spec in fetched
            if not any(cache.glob(f"models--{str(spec.hub).replace('/', '--')}/snapshots/*/*.safetensors"))
        ]
        # Quantised weights are smaller than their count of parameters suggests.
        yield cache, "weights", sum(min(spec.weights_gb, spec.gpu_memory_gb) for spec in absent)
