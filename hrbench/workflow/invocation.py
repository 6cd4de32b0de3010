"""Before either executor's first job: the results folder's lock, doctor, and the frozen plan."""

import fcntl
import os
import shutil
import socket
import sys
from typing import TextIO

from hrbench.errors import InputError
from hrbench.jobs.graph import Jobs
from hrbench.jobs.plan_file import write_plan
from hrbench.jobs.receipts import outdated
from hrbench.results.study_json import check_format


class Invocation:
    """It holds its lock until it is closed, or its process ends in any way."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._lock: TextIO | None = None

    def open(self) -> None:
        """Call it before looking at any receipt. A folder that is not there yet is made by `start`."""
        check_format(self._jobs.plan.folder)
        if self._jobs.plan.folder.exists():
            self._claim()

    def start(self, *, doctor: bool, cluster: bool = False, conda: bool = False) -> None:
        plan = self._jobs.plan
        if doctor:
            from hrbench.doctor.checks import describe_lacks, examine

            lacks = examine(self._jobs, cluster=cluster, conda=conda)
            if any(lack.blocks for lack in lacks):
                raise InputError(describe_lacks(plan, lacks))
            if lacks:
                print(f"hrbench: {describe_lacks(plan, lacks)}\n", file=sys.stderr)
        if not self._lock:
            self._claim()
        shutil.rmtree(plan.halts, ignore_errors=True)
        plan.halts.mkdir(exist_ok=True)
        write_plan(plan, plan.file)

    def close(self) -> None:
        if self._lock:
            self._lock.close()

    def _claim(self) -> None:
        folder = self._jobs.plan.folder
        (folder / "work").mkdir(parents=True, exist_ok=True)
        self._lock = lock = (folder / "work" / "lock").open("a+", encoding="utf-8")
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            raise InputError(
                f"{folder}: another workflow is at work there ({lock.read()}). Wait for it, or stop it."
            ) from None
        except OSError as error:
            # Lustre is often mounted without locks.
            print(
                f"hrbench: cannot lock {folder} ({error}), so start no second workflow there.",
                file=sys.stderr,
            )
        lock.truncate(0)
        print(f"process {os.getpid()} on {socket.gethostname()}", end="", file=lock, flush=True)
        # Whichever executor comes next then knows what is left, even if this one is killed.
        for job in outdated(self._jobs):
            job.receipt.unlink(missing_ok=True)
