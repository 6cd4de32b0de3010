"""The part of a plan that the store does not hold yet."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from hrbench.errors import some
from hrbench.jobs.graph import Job, Jobs
from hrbench.jobs.receipts import is_done
from hrbench.results.study_json import has_own_temperature
from hrbench.store.ledger import covered
from hrbench.study.fit import declared_modes
from hrbench.study.runs import Run


class Remaining:
    def __init__(self, jobs: Jobs) -> None:
        self.jobs = jobs
        self.plan = jobs.plan
        self.entries = {run: jobs.records.answered(run) for run in self.plan.runs}
        self._rolling = set(self._pending("rollout"))

    @cached_property
    def unanswered(self) -> list[Run]:
        return [run for run in self.plan.runs if self.left(run) != []]

    @cached_property
    def ungraded(self) -> list[Run]:
        return [run for run in self._pending("evaluate") if not self._is_graded(run)]

    @cached_property
    def unjudged(self) -> list[Run]:
        """The ungraded runs that the judge has certainly not seen, under any version of the grader."""
        plan = self.plan

        def may_have_seen(run: Run) -> bool:
            judge = plan.study.judge_of(run.dataset)
            # Problems that were named by their ids leave no entry in the ledger.
            if plan.named_places and judge and judge.model.hosted:
                return plan.store.generations(judge.model.hosted.source).exists()
            return self._is_graded(run, by_any_version=True)

        return [run for run in self.ungraded if not may_have_seen(run)]

    @cached_property
    def untrained(self) -> list[Job]:
        """The training jobs that are left. A method that has answered anything has its checkpoints."""
        return [
            job
            for job in self.jobs.of("train")
            if not is_done(job)
            and not any(
                self.jobs.records.answered(run)
                for run in self.plan.study.runs
                if (run.model, run.method) == (job.model, job.trainings[0].method)
            )
        ]

    @property
    def weight_trainers(self) -> list[Job]:
        """Those of `untrained` that need a trainer and its memory, which fitting a scorer does not."""
        recipes = self.plan.study.recipes
        return [job for job in self.untrained if recipes[job.trainings[0].recipe].trains_weights]

    def warnings(self) -> list[str]:
        """Warnings about runs that are still to be paid for, and cannot show what they seem to."""
        return [*filter(None, [self.greedy_repeats()]), *self._idle_budgets()]

    def _idle_budgets(self) -> Iterator[str]:
        study, methods = self.plan.study, defaultdict(set)
        for run in {(run.model, run.method): run for run in self.unanswered}.values():
            for mode in declared_modes(study, run.model, run.method):
                if cause := study.models[run.model].idle_budget(mode, study.sampling(run).max_tokens):
                    methods[run.model, cause].add(run.method)
        for (model, cause), ids in methods.items():
            yield (
                f"On {model}, a thinking budget of {some(sorted(ids))} has no effect, since {cause}. "
                "The model thinks there as it does with no budget."
            )

    def greedy_repeats(self) -> str | None:
        study = self.plan.study
        greedy = (run for run in self.unanswered if run.repeat and study.sampling(run).temperature == 0)
        runs = [
            run
            for run in greedy
            if not any(it.temperature for it in study.mode_sampling(run).values())
            and not has_own_temperature(study.method(run.model, run.method).parameters)
        ]
        if not runs:
            return None
        return (
            f"{len(runs):,} of the runs left {'is a repeat' if len(runs) == 1 else 'are repeats'} at "
            "temperature 0. Greedy repeats differ only by the machine's rounding, and those that give the "
            "same text say nothing about noise."
        )

    def places(self, run: Run, size: int | None = None) -> Sequence[int] | None:
        """Where a run's problems lie in its dataset, whose `size` is taken if no other is known."""
        entries = self.entries[run]
        size = entries[0].dataset_size if entries else self.plan.study.datasets[run.dataset].rows or size
        return self.plan.places(run, size or self.plan.limit(run) or 0) or None

    def left(self, run: Run, size: int | None = None) -> list[int] | None:
        """The places of a run's unanswered problems."""
        if run not in self._rolling:
            return []
        places = self.places(run, size)
        return sorted(set(places) - covered(self.entries[run])) if places else None

    def forget(self, run: Run) -> None:
        """Counts a run as unanswered whatever the ledger says. Call it before anything else."""
        self.entries[run] = []
        self._rolling.add(run)

    def _pending(self, stage: str) -> list[Run]:
        """The runs of the jobs that the workflow will start. A finished results folder needs no store."""
        runs = {run for job in self.jobs.of(stage) if not is_done(job) for run in job.runs}
        return [run for run in self.plan.runs if run in runs]

    def _is_graded(self, run: Run, *, by_any_version: bool = False) -> bool:
        entries = self.jobs.records.graded(run, by_any_version=by_any_version)
        return bool(entries) and set(self.plan.places(run, entries[0].dataset_size)) <= covered(entries)
