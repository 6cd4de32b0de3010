"""The price of a plan and of each of its claims, with all that the reference adds to the estimate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hrbench.claims.quantities import Cell
from hrbench.claims.reading import Claim
from hrbench.errors import InputError, nearest, some
from hrbench.jobs.estimate import MEASURED, Estimator, Load, total
from hrbench.jobs.graph import Jobs
from hrbench.jobs.remaining import Remaining
from hrbench.results.references import read_sizes
from hrbench.settle.long_shots import COSTLY_TOKENS
from hrbench.study.plan import Plan
from hrbench.study.runs import Run, distinct
from hrbench.text.blocks import counted
from hrbench.verify.audit.chance import Chance
from hrbench.verify.audit.checks import Audit

POOR_CHANCE = 0.2


@dataclass(frozen=True)
class Price:
    """What is left to pay of a claim's runs, with their repeats and training. An unknown is None."""

    runs: Sequence[Cell]
    lacking: Sequence[Cell]
    """The runs among `runs` that the study or the selection does not have."""
    pass_tokens: float | None = None
    """The tokens of one answer to every problem in each run, stored or not."""
    tokens: float | None = None
    gpu_hours: float | None = None
    money: float | None = None
    trainings: int = 0
    training_tokens: float | None = None
    api_keys: Sequence[str] = ()
    basis: Sequence[str] = ()


class Prices:
    def __init__(
        self, plan: Plan, speed: tuple[str, float] | None = None, references: Sequence[Path] = ()
    ) -> None:
        """`speed` is a model, or "", and its tokens a second. `references` take the place of the study's."""
        self._plan, self._study = plan, (study := plan.study)
        self.remaining = Remaining(Jobs(plan))
        speeds = {self._timed_model(speed[0]): speed[1]} if speed else {}
        self.estimator = estimator = Estimator(self.remaining, speeds, references)
        (reference, names), published = estimator.reference, read_sizes(estimator.references)
        self.claims, used = reference.claims, distinct(plan.runs, "dataset")
        self.sizes = {
            id: estimator.size(id) if id in used else spec.rows or published.get(id)
            for id, spec in study.datasets.items()
        }
        averaged = {id: size for id in study.average_over if (size := self.sizes.get(id))}
        self.audit = Audit(reference, published or averaged, names)

    def of(self, claim: Claim) -> Price:
        needs = claim.needs(self._study.average_over)
        runs = [run for run in self._plan.runs if run.cell in needs]
        if lacking := needs - {run.cell for run in runs if not run.repeat}:
            return Price(sorted(needs), sorted(lacking))
        loads = self.estimator.loads(runs)
        left = self.estimator.total(loads)
        one_pass = self.estimator.loads([run for run in runs if not run.repeat], afresh=True)
        return Price(
            sorted(needs),
            (),
            total(load.tokens for load in one_pass),
            left["tokens"],
            left["gpu_hours"],
            left["money"],
            sum(load.trainings for load in loads),
            total(load.training_tokens for load in loads),
            sorted({key for run in runs if run in self.remaining.unanswered for key in self._keys(run)}),
            list(dict.fromkeys(basis for load in one_pass for basis in load.basis)),
        )

    def chance(self, claim: Claim) -> float | None:
        odds = Chance(self.audit, self.sizes, self._study.average_over)
        return odds.of(claim.predicate) if claim.predicate else None

    def long_shots(self) -> Iterator[str]:
        """A warning for each costly claim that one pass is unlikely to decide."""
        cells, over = {run.cell for run in self._plan.runs}, self._study.average_over
        for claim in (claim for claim in self.claims if claim.predicate and claim.needs(over) <= cells):
            is_poor = (chance := self.chance(claim)) is not None and chance < POOR_CHANCE
            if is_poor and ((price := self.of(claim)).tokens or 0) >= COSTLY_TOKENS:
                hours = f" and {price.gpu_hours:,.0f} GPU hours" if price.gpu_hours else ""
                yield (
                    f"Claim {claim.id} takes {in_short(price.tokens)} tokens{hours}, and one pass has a "
                    f"chance of {chance:.0%} to decide it, if the published values are true."
                )

    def _timed_model(self, name: str) -> str:
        """The model that a speed is of: the one named, or else the local one that has the most runs."""
        study, named = self._study, self._plan.selection.models
        if name and name not in study.models:
            raise InputError(f"--speed: the study has no model '{name}'. {nearest(name, study.models)}")
        models = [run.model for run in study.runs if not named or run.model in named]
        return name or max(
            dict.fromkeys(models), key=lambda id: (not study.models[id].hosted, models.count(id))
        )

    def _keys(self, run: Run) -> Iterator[str]:
        judge = self._study.judge_of(run.dataset)
        for model in (self._study.models[run.model], judge.model if judge else None):
            if model and model.hosted and model.hosted.key:
                yield model.hosted.key


def basis_of(loads: Sequence[Load]) -> Iterator[str]:
    """What an estimate rests on, in sentences."""
    if lengths := dict.fromkeys(basis for load in loads for basis in load.basis):
        yield f"Lengths are from: {'; '.join(lengths)}. What several runs share is counted once."
    for basis in filter(None, dict.fromkeys(load.speed_basis for load in loads)):
        yield f"The speed of {some([load.model for load in loads if load.speed_basis == basis])} is {basis}."
    if any(load.basis not in ([], [MEASURED]) for load in loads):
        yield "A run with a small `limit` measures lengths and speeds."
    for load in (load for load in loads if load.trainings):
        yield (
            f"{load.model} has {counted(load.trainings, 'recipe')} to train. The steps are in its hours, "
            f"and the rollouts are {in_short(load.training_tokens)} of its tokens."
        )


def in_short(tokens: float | None) -> str:
    """A count of tokens as a budget is written, such as 1.5M."""
    if tokens is None:
        return "unknown"
    for unit, size in (("B", 1e9), ("M", 1e6), ("K", 1e3)):
        if tokens >= 0.9995 * size:
            return f"{tokens / size:.3g}{unit}"
    return f"{tokens:.0f}"


def figure(value: float | None, digits: int = 1) -> str:
    """Hours, days or money, with `digits` decimals unless it is large."""
    if value is None:
        return "unknown"
    least = 10.0**-digits
    return f"<{least:.{digits}f}" if 0 < value < least else f"{value:,.{digits if 0 < value < 100 else 0}f}"
