"""What it costs to check each claim of a study, given what the store already holds."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hrbench.claims.quantities import AVERAGE, Cell, Quantity
from hrbench.claims.reading import Claim
from hrbench.data.loading import load_problems
from hrbench.errors import InputError
from hrbench.jobs.graph import Jobs
from hrbench.jobs.remaining import Remaining
from hrbench.models.size import weights_gb
from hrbench.reference.folder import read_reference
from hrbench.results.names import Names
from hrbench.results.references import read_sizes
from hrbench.stages.tables.describe_plan import describe
from hrbench.store.ledger import covered
from hrbench.study.plan import Plan
from hrbench.study.runs import Run, distinct
from hrbench.verify.audit.checks import Audit
from hrbench.workflow.study_results import with_draws

SPEED = 32_000
"""One GPU's tokens a second times the weights in GB, assuming 32 replies at once and reads at 1 TB/s."""


@dataclass(frozen=True)
class Price:
    """The price of one pass over a claim's runs. An unknown is None."""

    runs: Sequence[Cell]
    lacking: Sequence[Cell]
    """The runs among `runs` that the study or the selection does not have."""
    pass_tokens: int | None
    tokens: int | None
    """The tokens that are left of the pass, and of the rollouts to train from."""
    gpu_hours: float | None
    """The GPU hours of generating those tokens."""
    trainings: int
    """The recipes that are left to train."""
    training_tokens: int | None
    api_keys: Sequence[str]
    """The environment variables that must hold an API key."""
    basis: Sequence[str]


@dataclass(frozen=True)
class RunPrice:
    problems: int | None
    left: int | None
    each: float
    basis: str


class Prices:
    def __init__(self, plan: Plan, speed: float | None = None, references: Sequence[Path] = ()) -> None:
        """`speed` is in tokens a second of one GPU. `references` take the place of the study's."""
        self._study = study = plan.study
        if not (folders := list(references or filter(None, [study.reference_folder]))):
            raise InputError(
                f"the study {study.id} has no reference, and so no claims. Give --reference a folder that "
                "holds a claims.yaml."
            )
        self._speed = speed
        models = distinct(plan.runs, "model")
        published = read_sizes(folders)
        self.sizes = {id: self._size(id) or published.get(id) for id in distinct(plan.runs, "dataset")}
        names = Names(describe(plan), {"dataset": published}, folders)
        reference = read_reference(folders, names, models[0] if len(models) == 1 else None)
        self.claims = reference.claims
        averaged = {id: size for id in study.average_over if (size := self.sizes.get(id))}
        self.audit = Audit(reference, published or averaged, names)
        self._baselines = names.baselines
        self._jobs = Jobs(with_draws(plan, {id: (size or 1, 1) for id, size in self.sizes.items()}))
        self._remaining = Remaining(self._jobs)

    def of(self, claim: Claim) -> Price:
        cells = sorted(claim.needs(self._study.average_over))
        if lacking := [cell for cell in cells if cell not in self._runs]:
            return Price(cells, lacking, None, None, None, 0, None, (), ())
        runs, methods = {cell: self._runs[cell] for cell in cells}, {cell[:2] for cell in cells}
        # The tokens that are left, with the model that generates them.
        left = [(cell.model, _times(run.left, run.each)) for cell, run in runs.items()]
        trainers = [
            job for job in self._remaining.untrained if (job.model, job.trainings[0].method) in methods
        ]
        training = []
        for model in dict.fromkeys(job.model for job in trainers):
            own = [job for job in trainers if job.model == model]
            recipes = [self._study.recipes[job.trainings[0].recipe] for job in own]
            each = [run.each for cell, run in runs.items() if cell.model == model]
            length = min(sum(each) / len(each), max(one.rollouts.sampling.max_tokens for one in recipes))
            training += [(model, _times(self._remaining.training_samples(own), length))]
        hours = _total([self._gpu_hours(model, tokens) for model, tokens in left + training])
        return Price(
            cells,
            (),
            _whole(_total([_times(run.problems, run.each) for run in runs.values()])),
            _whole(_total([tokens for _, tokens in left + training])),
            None if hours is None else round(hours, 3),
            len(trainers),
            _whole(_total([tokens for _, tokens in training])),
            sorted({key for cell, run in runs.items() if run.left != 0 for key in self._keys(cell)}),
            list(dict.fromkeys(run.basis for run in runs.values())),
        )

    def speed_basis(self) -> str:
        if self._speed:
            return f"GPU hours are at the given {self._speed:,g} tokens a second for each GPU."
        return (
            f"GPU hours assume that vLLM gives {SPEED:,} tokens a second divided by the model's weights in "
            "GB. That is not measured: `hrbench run` shows your own speed, and --speed takes it."
        )

    @cached_property
    def _runs(self) -> dict[Cell, RunPrice]:
        return {Cell(run.model, run.method, run.dataset): self._run(run) for run in self._jobs.plan.runs}

    def _run(self, run: Run) -> RunPrice:
        study, entries = self._study, self._jobs.records.answered(run)
        if done := sum(entry.problems for entry in entries):
            whole, each = entries[0].dataset_size, sum(entry.tokens for entry in entries) / done
            return RunPrice(whole, whole - len(covered(entries)), each, "the answers in the store")
        size = self.sizes[run.dataset]
        for dataset in (run.dataset, AVERAGE):
            bound = self.audit.bound(Quantity(run.model, run.method, dataset, "tokens", self._baselines))
            if bound and bound.middle > 0:
                return RunPrice(size, size, bound.middle, "the reference's token counts")
        cap = len(study.method(run.model, run.method).roles) * study.sampling(run).max_tokens
        if study.estimate and study.estimate.tokens < cap:
            return RunPrice(size, size, study.estimate.tokens, study.estimate.basis)
        return RunPrice(size, size, cap, "every reply at its cap")

    def _size(self, dataset: str) -> int | None:
        spec = self._study.datasets[dataset]
        if spec.path and not spec.rows:
            with suppress(InputError):
                return len(load_problems(spec))
        return spec.rows

    def _gpu_hours(self, model: str, tokens: float | None) -> float | None:
        spec = self._study.models[model]
        if tokens == 0 or spec.hosted:
            return 0
        weights = weights_gb(spec) if self._study.local_engine.takes_gpus else 0
        speed = self._speed or (SPEED / weights if weights else None)
        return tokens / speed / 3600 if tokens and speed else None

    def _keys(self, cell: Cell) -> Iterator[str]:
        judge = self._study.judge_of(cell.dataset)
        for model in (self._study.models[cell.model], judge.model if judge else None):
            if model and model.hosted and model.hosted.key:
                yield model.hosted.key


def in_short(tokens: float | None) -> str:
    """A count of tokens as a budget is written, such as 1.5M."""
    if tokens is None:
        return "unknown"
    for unit, size in (("B", 1e9), ("M", 1e6), ("K", 1e3)):
        if tokens >= 0.9995 * size:
            return f"{tokens / size:.3g}{unit}"
    return f"{tokens:.0f}"


def _times(count: int | None, each: float) -> float | None:
    return None if count is None else count * each


def _total(values: Sequence[float | None]) -> float | None:
    return None if None in values else sum(filter(None, values))


def _whole(value: float | None) -> int | None:
    return None if value is None else round(value)
