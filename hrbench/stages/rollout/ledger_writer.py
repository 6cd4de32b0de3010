"""Enters each run in the store's ledger as its last answer comes, so that a killed job's progress shows."""

from collections import Counter
from collections.abc import Sequence

from hrbench.jobs.graph import Job
from hrbench.jobs.receipts import read_receipt
from hrbench.jobs.run_records import RunRecords
from hrbench.models.reply import Call
from hrbench.stages.rollout.failures import Failures
from hrbench.store.ledger import LedgerEntry
from hrbench.study.plan import Plan
from hrbench.study.runs import Run


class LedgerWriter:
    def __init__(self, plan: Plan, job: Job, failures: Failures[Run]) -> None:
        self._records = RunRecords(plan)
        self._job = job
        self._failures = failures
        self._ended: Counter[Run] = Counter()
        self._requests: Counter[Run] = Counter()
        self._tokens: Counter[Run] = Counter()

    def add(self, run: Run, calls: Sequence[Call], problems: int) -> None:
        """Counts one of the shard's `problems`, whether it was answered or failed."""
        self._ended[run] += 1
        self._requests[run] += len(calls)
        self._tokens[run] += sum(call.tokens for call in calls)
        if self._ended[run] == problems and run in self._job.answers and run not in self._failures.runs:
            job = self._job
            size = read_receipt(job.data(run.dataset)).facts["problems"]
            failed = self._failures.places_to_retry(run)
            own = LedgerEntry(
                job.shard, job.shards, problems, size, self._requests[run], self._tokens[run], {}, failed
            )
            # An earlier version's entries are carried over to today's key.
            self._records.enter(self._records.of(run).answers_key, *self._records.answered(run), own)
