"""This machine's GPUs, and a disjoint share of them for each job. Snakemake counts GPUs but assigns none."""

import fcntl
import logging
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from hrbench.errors import InputError

log = logging.getLogger(__name__)

POLL_SECONDS = 1


@dataclass(frozen=True)
class Gpu:
    index: str
    """What CUDA_VISIBLE_DEVICES calls it."""
    uuid: str
    name: str
    memory_gb: float | None


def visible_gpus() -> list[Gpu]:
    """Those that CUDA_VISIBLE_DEVICES allows, or else all."""
    installed = _installed()
    if not installed or (allowed := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return installed

    def find(name: str) -> Gpu | None:
        if name.startswith("MIG-"):
            return Gpu(name, name, "MIG instance", None)
        return next(
            (gpu for gpu in installed if name == gpu.index or (len(name) > 4 and gpu.uuid.startswith(name))),
            None,
        )

    # CUDA reads the list up to the first name that it does not know.
    return [gpu for gpu in takewhile(bool, (find(name.strip()) for name in allowed.split(","))) if gpu]


@contextmanager
def claim_gpus(count: int) -> Iterator[Mapping[str, str]]:
    """Wait for `count` GPUs that no other job holds, and give the environment that confines a child to them.

    It is empty where there are no GPUs, or where Slurm has given this job just those that it needs.
    """
    gpus = visible_gpus()
    if not (gpus and count) or ("SLURM_JOB_ID" in os.environ and len(gpus) == count):
        yield {}
        return
    if len(gpus) < count:
        raise InputError(
            f"this job needs {count} GPUs, and {len(gpus)} are visible. Lower the model's `gpus` or the "
            "recipe's `processes`, or widen CUDA_VISIBLE_DEVICES."
        )
    # The largest first, since `doctor` holds a model against the largest.
    gpus.sort(key=lambda gpu: -(gpu.memory_gb or 0))
    waiting = False
    while True:
        with ExitStack() as locks:
            if len(held := _lock(gpus, count, locks)) == count:
                # CUDA's own order is by speed, and nvidia-smi's by bus.
                yield {
                    "CUDA_VISIBLE_DEVICES": ",".join(gpu.index for gpu in held),
                    "CUDA_DEVICE_ORDER": "PCI_BUS_ID",
                }
                return
        if not waiting:
            log.info("waiting for other jobs to free %d of the %d GPUs", count, len(gpus))
        waiting = True
        time.sleep(POLL_SECONDS)


def _lock(gpus: Sequence[Gpu], count: int, locks: ExitStack) -> list[Gpu]:
    """The kernel frees a lock when its holder dies, so no claim goes stale."""
    folder = Path(tempfile.gettempdir()) / f"hrbench-gpus-{os.getuid()}"
    folder.mkdir(exist_ok=True)
    held: list[Gpu] = []
    for gpu in gpus:
        if len(held) < count:
            file = locks.enter_context((folder / gpu.uuid.replace("/", "-")).open("ab"))
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                held.append(gpu)
    return held


def driver_version() -> str | None:
    versions = (row[0] for row in _query("driver_version") if re.fullmatch(r"\d+(\.\d+)+", row[0]))
    return next(versions, None)


def _installed() -> list[Gpu]:
    return [
        Gpu(index, uuid, name, int(mib) * 2**20 / 1e9 if mib.isdecimal() else None)
        for index, uuid, name, mib in _query("index,uuid,name,memory.total")
    ]


def _query(columns: str) -> list[list[str]]:
    """A row for each GPU."""
    if not shutil.which("nvidia-smi"):
        return []
    listing = subprocess.run(
        ["nvidia-smi", f"--query-gpu={columns}", "--format=csv,noheader,nounits"],
        capture_output=True,
        text=True,
    )
    # It fails on a machine that has the tool and no driver, as login nodes often do.
    return [line.split(", ") for line in listing.stdout.splitlines()] if listing.returncode == 0 else []
