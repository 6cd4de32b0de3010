"""A job's receipt: the small file that the executors know it by. What the job made lies beside it."""

import json
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from hrbench.base.files import read_text, sync_folder, write_json
from hrbench.jobs.graph import Job, Jobs


@dataclass(frozen=True)
class Receipt:
    failures: Mapping[str, str] = field(default_factory=dict)
    """The cause of each run or training that failed. The job itself succeeds, so that the others go on."""
    facts: Mapping[str, Any] = field(default_factory=dict)


def write_receipt(job: Job, receipt: Receipt) -> None:
    job.folder.mkdir(parents=True, exist_ok=True)
    sync_folder(job.folder)
    write_json(job.receipt, asdict(receipt))
    for folder in job.folder.parent.glob(f"{job.label}@*"):
        if folder != job.folder:
            shutil.rmtree(folder)


def read_receipt(job: Job) -> Receipt:
    return Receipt(**json.loads(read_text(job.receipt)))


def failures_of(jobs: Iterable[Job]) -> dict[str, str]:
    return {name: cause for job in jobs for name, cause in read_receipt(job).failures.items()}


def is_done(job: Job) -> bool:
    return job.receipt.exists() and not read_receipt(job).failures


def outdated(jobs: Jobs) -> list[Job]:
    """Those that are not done, have lost a file, or need one that is outdated."""
    found: dict[Job, None] = {}
    for job in jobs:
        if found.keys() & job.needs or not (is_done(job) and all(path.exists() for path in job.outputs)):
            found[job] = None
    return list(found)
