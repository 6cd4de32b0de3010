"""Generates for a claim in stages. Each stage is an ordinary plan, with more problems or repeats."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from hrbench.errors import InputError
from hrbench.jobs.graph import Jobs
from hrbench.jobs.receipts import outdated, read_receipt
from hrbench.jobs.remaining import Remaining
from hrbench.results.locks import take_lock
from hrbench.results.opening import open_results
from hrbench.results.stopping import UNDER_WAY, Draws, Look, Stopping, write_stopping
from hrbench.results.study_json import check_format
from hrbench.settle.budget import COST, costs
from hrbench.settle.stages import Rule, Stage, pilot, stages
from hrbench.stats.intervals import Estimator
from hrbench.stats.samples import Samples
from hrbench.study.plan import Plan
from hrbench.study.runs import distinct, repeated
from hrbench.verify.claim_verdicts import judge_claims
from hrbench.workflow.dispatch import run_job
from hrbench.workflow.execute import execute
from hrbench.workflow.invocation import check_machine

log = logging.getLogger(__name__)


@dataclass
class Settling:
    """Settles one claim. It keeps no state, since after a kill the store gives the same answers again."""

    plan: Plan
    """The plan of the claim's runs, and later that of the latest stage."""
    rule: Rule
    cores: int | None = None
    doctor: bool = True
    verbose: bool = False
    generated: int = 0
    """The tokens of answers that the store did not have."""

    def run(self, sizes: Mapping[str, int | None], show: Callable[[int, Look], None]) -> Stopping:
        study, rule = self.plan.study, self.rule
        firsts = repeated(self.plan.runs, lambda _: 1)
        sizes = {id: sizes[id] for id in distinct(firsts, "dataset")}
        first = pilot(rule.budget, sizes, sum(study.sampling(run).max_tokens for run in firsts))
        self.plan = self.plan.with_draws(first)
        check_format(self.plan.folder)
        self._check(Jobs(self.plan))
        with take_lock(self.plan.folder, "settle.lock"):
            before = None
            with suppress(InputError):
                before = open_results(self.plan.folder).description.stopping
            if before and self._is_current(before):
                for number, look in enumerate(before.looks, 1):
                    show(number, look)
                return before
            return self._generate(first, before, show)

    def _generate(self, first: Draws, before: Stopping | None, show: Callable[[int, Look], None]) -> Stopping:
        rule, folder = self.rule, self.plan.folder
        # Each other budget or scope that was tried was another chance of a wrong verdict.
        tried = [*before.tried(), (before.budget, before.scope)] if before else []
        tried = [each for each in tried if each != (rule.budget.text, rule.scope)]
        budgets, scopes = [budget for budget, _ in tried], [scope for _, scope in tried]
        stopping = Stopping(rule.claim.id, rule.scope, rule.budget.text, (), None, budgets, scopes)

        def answer(draws: Draws, level: float) -> Samples:
            write_stopping(folder / UNDER_WAY, replace(stopping, looks=[*stopping.looks, Look(draws, level)]))
            self.plan = self.plan.with_draws(draws)
            self._execute()
            results = open_results(folder)
            return Samples(results, {COST: costs(results.problems)})

        for stage in stages(rule, first, answer):
            stopping = replace(stopping, looks=[*stopping.looks, self._look(stage)], ended=stage.ended)
            show(len(stopping.looks), stopping.looks[-1])
        # The tables and the report so far know nothing of what the last look saw.
        write_stopping(folder / UNDER_WAY, stopping)
        jobs = Jobs(self.plan)
        jobs.report.receipt.unlink()
        jobs.tables.receipt.unlink()
        with take_lock(folder, "lock"):
            run_job(jobs, jobs.tables, 1)
            run_job(jobs, jobs.report, 1)
        return stopping

    def _is_current(self, before: Stopping) -> bool:
        """True if an earlier settling ended under this rule, and none of its jobs is outdated."""
        if not before.ended or (before.scope, before.budget) != (self.rule.scope, self.rule.budget.text):
            return False
        draws = before.looks[-1].draws
        if draws.keys() != set(distinct(self.plan.runs, "dataset")):
            return False
        return not outdated(Jobs(self.plan.with_draws(draws)))

    def _check(self, jobs: Jobs) -> None:
        """The machine is checked once, at the first stage that asks something of it."""
        remaining = Remaining(jobs)
        if self.doctor and (remaining.unanswered or remaining.ungraded):
            check_machine(jobs)
            self.doctor = False
        elif warning := remaining.greedy_repeats():
            log.warning("%s", warning)

    def _execute(self) -> None:
        jobs = Jobs(self.plan)
        self._check(jobs)
        fresh = [job for job in outdated(jobs) if job.stage == "rollout"]
        checked = replace(self.plan.selection, doctor=False)
        execute(replace(self.plan, selection=checked), cores=self.cores, verbose=self.verbose)
        self.generated += sum(read_receipt(job).facts["requests"]["tokens"] for job in fresh)
        # Once is enough, or every stage would pay for the same refusals.
        self.plan = replace(self.plan, selection=replace(checked, retry_failed=False))

    def _look(self, stage: Stage) -> Look:
        [found] = judge_claims([self.rule.claim], Estimator(stage.samples), stage.standard)
        spent = round(stage.tokens), round(stage.pass_tokens)
        return Look(stage.draws, stage.standard.level, found.verdict, *spent, found.comparisons)
