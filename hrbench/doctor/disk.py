"""Checks the disk space for generations, checkpoints and downloaded weights."""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from rich.filesize import decimal

from hrbench.doctor.generating import must_fetch_weights
from hrbench.doctor.missing import Missing
from hrbench.jobs.remaining import Remaining
from hrbench.models.size import serving_gb, weights_gb
from hrbench.study.footprint import Footprint

BYTES_PER_TOKEN = 6
"""Our allowance for a token's id, scores and two copies of its text, compressed."""


def disk_lacks(remaining: Remaining, models: Collection[str]) -> Iterator[Missing]:
    """Reports each disk that is too small for the work. `models` are those that still generate."""
    needs: dict[int, list[tuple[Path, str, float]]] = defaultdict(list)
    for path, what, gb in _needs(remaining, models):
        place = next(folder for folder in (path.resolve(), *path.resolve().parents) if folder.exists())
        if gb:
            needs[place.stat().st_dev].append((place, what, gb))
    for items in needs.values():
        place = items[0][0]
        total, free = round(1e9 * sum(gb for *_, gb in items)), shutil.disk_usage(place).free
        if total > free:
            parts = ", ".join(f"{decimal(round(1e9 * gb))} for {what}" for _, what, gb in items)
            yield Missing(
                "Disk",
                f"{place} has {decimal(free)} free, and the work needs about {decimal(total)} ({parts}). "
                "Move the store with --store DIR, and the downloads with HF_HOME.",
            )


def _needs(remaining: Remaining, models: Collection[str]) -> Iterator[tuple[Path, str, float]]:
    study, store = remaining.plan.study, remaining.plan.store.root
    trainers = remaining.weight_trainers
    footprints = [
        Footprint(study.models[job.model], study.recipes[job.trainings[0].recipe]) for job in trainers
    ]
    if runs := [run for run in remaining.plan.runs if run.model in models]:
        from hrbench.jobs.estimate import Estimator  # It brings pandas.

        tokens = sum(load.tokens or 0 for load in Estimator(remaining).loads(runs))
        yield store, "generations", tokens * BYTES_PER_TOKEN / 1e9
    unfinished = sorted((each.unfinished_gb for each in footprints), reverse=True)
    fewest = min((each.recipe.processes for each in footprints if each.unfinished_gb), default=1)
    at_once = max(1, remaining.plan.gpus // fewest)
    yield store, "checkpoints", sum(each.finished_gb for each in footprints) + sum(unfinished[:at_once])
    if absent := [study.models[id] for id in models if must_fetch_weights(remaining, id)]:
        from huggingface_hub.constants import HF_HUB_CACHE

        # Quantised weights are smaller than their count of parameters suggests.
        yield Path(HF_HUB_CACHE), "weights", sum(min(weights_gb(spec), serving_gb(spec)) for spec in absent)
