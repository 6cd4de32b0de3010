"""The problems that failed in a job and those before it, and the runs or trainings that failed with them."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

from hrbench.base.digests import digest
from hrbench.base.problem import Problem
from hrbench.errors import HaltingError, HRBenchError, InputError, Refusal, withheld
from hrbench.jobs.graph import Job, Training
from hrbench.jobs.receipts import FailedProblem, Receipt, failures_of, read_receipt
from hrbench.stages.data import dataset_size
from hrbench.study.plan import Plan
from hrbench.study.runs import Run, distinct

log = logging.getLogger(__name__)

Key = TypeVar("Key", Run, Training)


class Failures(Generic[Key]):
    def __init__(
        self, plan: Plan, job: Job, problems: Mapping[Key, Sequence[Problem]], after: str = "rollout"
    ) -> None:
        """`problems` are each run's over all shards. `after` is the stage whose failures carry over."""
        # Every stage of a settling may lose as many problems as the whole dataset may.
        self._whole = {id: dataset_size(job, id) for id in distinct(job.runs, "dataset") if plan.draws}
        self._percent = plan.study.max_failed_percent
        self._all: Mapping[Key, Sequence[Problem]] = problems
        self._datasets: Mapping[Key, str] = {
            run: run.dataset if isinstance(run, Run) else plan.study.recipes[run.recipe].dataset
            for run in problems
        }
        datasets = {*distinct(plan.runs, "dataset"), *self._datasets.values()}
        self._confidential = {id for id in datasets if plan.study.datasets[id].confidential}
        self._problems: dict[Key, dict[str, FailedProblem]] = {run: {} for run in problems}
        self._faults: dict[str, str] = {}
        earlier = failures_of(job.needed(after))
        self.runs: dict[Key, str] = {run: earlier[str(run)] for run in problems if str(run) in earlier}
        for receipt in map(read_receipt, job.needed(after)):
            for run, failed in self._problems.items():
                failed |= receipt.failed_problems.get(str(run), {})
        for run in problems:
            self._check(run)

    def skips(self, run: Key, problem: str) -> bool:
        return run in self.runs or problem in self._problems[run]

    def add(self, run: Key, problem: str, error: HRBenchError, doing: str = "") -> None:
        if run in self.runs:
            return
        # A halt reaches every run of its host, whichever dataset's question caused it.
        if self._datasets[run] in self._confidential or (
            self._confidential and isinstance(error, HaltingError)
        ):
            error = type(error)(withheld(str(error)))
        if isinstance(error, HaltingError | InputError):
            # The fault is the host's or the method's, so no other problem would fare better.
            self.fail(run, f"problem {problem}: {doing}{error}", f"{doing}{error}")
        else:
            log.warning("%s: problem %s failed: %s%s", run, problem, doing, error, extra={"detail": True})
            self._problems[run][problem] = {"cause": f"{doing}{error}", "refused": isinstance(error, Refusal)}
            self._check(run)

    def places_to_retry(self, run: Key) -> list[int]:
        """The positions, in the dataset's seeded order, of failed problems that were not refused."""
        failed = {id for id, failure in self._problems[run].items() if not failure["refused"]}
        return [place for place, problem in enumerate(self._all[run]) if problem.id in failed]

    def receipt(self, facts: Mapping[str, Any]) -> Receipt:
        problems = {str(run): failed for run, failed in self._problems.items() if failed}
        return Receipt({str(run): cause for run, cause in self.runs.items()}, facts, problems, self._faults)

    def _check(self, run: Key) -> None:
        failed, total = self._problems[run], len(self._all[run])
        share = int(self._whole.get(self._datasets[run], total) * self._percent / 100)
        allowed = min(max(1, share), total - 1) if self._percent else 0
        if len(failed) > allowed and run not in self.runs:
            id, last = list(failed.items())[-1]
            limit = f" (more than {allowed:,} of {total:,} problems failed)" if allowed else ""
            self.fail(run, f"problem {id}: {last['cause']}{limit}", last["cause"])

    def fail(self, run: Key, cause: str, fault: str = "") -> None:
        """The `fault` is the part of the cause that other runs may share, if that is not all of it."""
        self.runs[run], self._faults[str(run)] = cause, digest(fault or cause)
        log.error("%s failed: %s", run, cause)
