"""Enters each run in the store's ledger as its last answer comes, so that a killed job's progress shows."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from hrbench.jobs.graph import Job, Jobs
from hrbench.jobs.receipts import read_receipt
from hrbench.stages.rollout.run_strategy import Attempt
from hrbench.store.ledger import Entry
from hrbench.study.plan import Plan
from hrbench.study.runs import Run


class LedgerWriter:
    def __init__(self, plan: Plan, job: Job, environment: Mapping[str, Any]) -> None:
        self._jobs = Jobs(plan)
        self._job = job
        self._environment = environment
        self._answers: Counter[Run] = Counter()
        self._requests: Counter[Run] = Counter()
        self._tokens: Counter[Run] = Counter()

    def add(self, run: Run, result: Attempt, problems: int) -> None:
        self._answers[run] += 1
        self._requests[run] += len(result.calls)
        self._tokens[run] += sum(call.tokens for call in result.calls)
        if self._answers[run] == problems:
            job = self._job
            size = read_receipt(job.data(run.dataset)).facts["problems"]
            entry = Entry(
                job.shard,
                job.shards,
                problems,
                size,
                self._requests[run],
                self._tokens[run],
                self._environment,
            )
            self._jobs.plan.store.ledger.add(self._jobs.run_digest(run), entry)
