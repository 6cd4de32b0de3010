"""Enters each run in the ledger as its last answer comes, so that a job's progress and speed show."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from hrbench.base.call import Call
from hrbench.engines.request import Finish
from hrbench.jobs.graph import Job
from hrbench.jobs.rehearsal import Lengths, is_harmless, rehearse
from hrbench.jobs.run_records import RunRecords
from hrbench.stages.data import dataset_size
from hrbench.stages.rollout.failures import Failures
from hrbench.stages.rollout.progress import Progress
from hrbench.store.ledger import LedgerEntry
from hrbench.study.plan import Plan
from hrbench.study.runs import Run


class LedgerWriter:
    def __init__(self, plan: Plan, job: Job, failures: Failures[Run], progress: Progress) -> None:
        self._plan, self._job, self._failures, self._progress = plan, job, failures, progress
        self._records, self._name = RunRecords(plan), uuid.uuid4().hex
        self._counts: dict[Run, Counter[str]] = defaultdict(Counter)

    async def add(self, run: Run, calls: Sequence[Call], problems: int) -> None:
        """Counts one of the shard's `problems`, whether it was answered or failed."""
        counts, job, records, study = self._counts[run], self._job, self._records, self._plan.study
        counts["problems"] += 1
        for call in calls:
            counts["requests"] += 1
            counts["tokens"] += call.tokens
            counts["input_tokens"] += call.input_tokens or 0
            counts["cut_off"] += call.finish == Finish.LENGTH
        if counts["problems"] < problems or run not in job.answers or run in self._failures.runs:
            return
        size, failed = dataset_size(job, run.dataset), self._failures.places_to_retry(run)
        own = LedgerEntry(job.shard, job.shards, dataset_size=size, failed=failed, environment={}, **counts)
        # An earlier version's entries are carried over to today's key.
        records.enter(records.of(run).answers_key, *records.answered(run), own)
        tokens, seconds = self._progress.pace
        if tokens:
            key = records.speed_key(job.model)
            self._plan.store.ledger.add_speed(key, self._name, tokens, seconds * max(1, job.gpus))
        if is_harmless(study.method(run.model, run.method)) and not study.trainings(run.method):
            # A run that is one whole reply tells any other method, under any cap, what its trace holds.
            cap = study.sampling(run).max_tokens
            asked = await rehearse(study, run, Lengths(cap, cap), sure=False)
            if (asked.calls, asked.charged) == (1, cap):
                records.enter(records.trace_key(run, *asked.traces), replace(own, cap=cap))
