"""This machine's GPUs, and a disjoint share of them for each job. Snakemake counts GPUs but assigns none."""

import fcntl
import logging
import math
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from pathlib import Path

from hrbench.base.child_process import output_of
from hrbench.errors import InputError

log = logging.getLogger(__name__)

POLL_SECONDS = 2


@dataclass(frozen=True)
class Gpu:
    index: str
    """The GPU's name in CUDA_VISIBLE_DEVICES."""
    uuid: str
    name: str
    memory_gb: float | None
    free_gb: float | None = None
    capability: float | None = None
    """CUDA's compute capability."""

    @property
    def room_gb(self) -> float:
        """The free memory, or infinity if nvidia-smi reports none, so that the card is never refused."""
        return (self.memory_gb or math.inf) if self.free_gb is None else self.free_gb

    def can_compute(self, capability: float) -> bool:
        return (self.capability or capability) >= capability


def visible_gpus(environment: Mapping[str, str] = os.environ) -> list[Gpu]:
    """The GPUs that CUDA_VISIBLE_DEVICES allows, or all of them if it is unset."""
    installed = [
        Gpu(index, uuid, name, _gb(int(mib) if mib.isdecimal() else None))
        for index, uuid, name, mib in _query("index,uuid,name,memory.total")
    ]
    if not installed or (allowed := environment.get("CUDA_VISIBLE_DEVICES")) is None:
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


def inspected(gpus: Sequence[Gpu]) -> list[Gpu]:
    """The GPUs with their free memory and compute capability filled in."""
    # One query each, since nvidia-smi refuses a whole query for a column that its driver lacks.
    free, capability = _numbers("memory.free"), _numbers("compute_cap")
    return [
        replace(gpu, free_gb=_gb(free.get(gpu.uuid)), capability=capability.get(gpu.uuid)) for gpu in gpus
    ]


def gpus_on_offer() -> list[Gpu]:
    """The GPUs as a job would find them. One that another hrbench job holds counts as idle."""
    gpus = visible_gpus()
    with ExitStack() as locks:
        ours = {gpu.uuid for gpu in gpus if not _lock(gpu, fcntl.LOCK_SH, locks)}
    return [replace(gpu, free_gb=None) if gpu.uuid in ours else gpu for gpu in inspected(gpus)]


@contextmanager
def claim_gpus(count: int, suits: Callable[[Gpu], bool] = lambda gpu: True) -> Iterator[Mapping[str, str]]:
    """Wait for `count` GPUs that no other job holds, and give the environment that confines a child to them.

    The environment is empty if there are no GPUs, or if Slurm has given this job exactly `count`.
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
    waiting = False
    while True:
        # `suits` is an estimate. If too few pass it, the roomiest are tried all the same.
        offered = sorted(gpus_on_offer(), key=lambda gpu: -gpu.room_gb)
        suited = list(filter(suits, offered))
        wanted = suited if len(suited) >= count else offered
        with ExitStack() as locks:
            held = list(islice((gpu for gpu in wanted if _lock(gpu, fcntl.LOCK_EX, locks)), count))
            if len(held) == count:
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


def _lock(gpu: Gpu, kind: int, locks: ExitStack) -> bool:
    """Locks a GPU unless a job holds it. The kernel frees a dead holder's lock, so none goes stale."""
    folder = Path(tempfile.gettempdir()) / f"hrbench-gpus-{os.getuid()}"
    folder.mkdir(exist_ok=True)
    file = locks.enter_context((folder / gpu.uuid.replace("/", "-")).open("a+b"))
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def driver_version() -> str | None:
    versions = (row[0] for row in _query("driver_version") if re.fullmatch(r"\d+(\.\d+)+", row[0]))
    return next(versions, None)


def _numbers(column: str) -> dict[str, float]:
    """A numeric nvidia-smi column by GPU UUID, without the cards that report "[N/A]"."""
    return {row[0]: float(row[1]) for row in _query(f"uuid,{column}") if re.fullmatch(r"\d+(\.\d+)?", row[1])}


def _gb(mib: float | None) -> float | None:
    return None if mib is None else mib * 2**20 / 1e9


def _query(columns: str) -> list[list[str]]:
    """Queries nvidia-smi, and returns a row for each GPU."""
    # It fails on a machine that has the tool and no driver, as login nodes often do.
    listing = output_of("nvidia-smi", f"--query-gpu={columns}", "--format=csv,noheader,nounits")
    return [line.split(", ") for line in listing.splitlines()]
