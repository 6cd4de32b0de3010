"""RASC's scorer (arXiv:2408.17017): a logistic model of whether a sample is right. No weight is trained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hrbench.base.problem import Problem
from hrbench.errors import RunError
from hrbench.models.modes import Mode
from hrbench.stages.train.examples import Example
from hrbench.stages.train.tasks.task import Task, question
from hrbench.strategies.external.rasc_original import features

RIDGE = 1.0
"""The penalty on squared coefficients. It keeps them finite where a feature always means a wrong sample."""


@dataclass(frozen=True)
class Scorer(Task):
    async def make_example(self, problem: Problem) -> Example:
        """Gives each graded rollout its features, as if the strategy had drawn them in turn."""
        mode = self.inputs.method.parameters.get("mode", Mode.THINK)
        samples = await self.sample(problem, mode)
        rows = features(question(problem), [sample.reply for sample in samples])
        graded = [(row, sample.correct) for row, sample in zip(rows, samples, strict=True)]
        return replace(await self.example(problem), features=graded)


def fit_scorer(examples: Sequence[Example]) -> list[float]:
    """The coefficients of a logistic regression of the rollouts' grades on their features."""
    import numpy as np
    from scipy.optimize import minimize

    rows, grades = zip(*(graded for example in examples for graded in example.features or ()), strict=True)
    if len(set(grades)) == 1:
        raise RunError(
            f"all {len(grades):,} rollouts are {'right' if grades[0] else 'wrong'}, so no scorer can be "
            "fitted. Give the recipe more problems, or another dataset."
        )
    signed = np.array(rows) * np.where(grades, 1, -1)[:, None]
    best = minimize(lambda w: np.logaddexp(0, -signed @ w).sum() + RIDGE * w @ w / 2, np.zeros(len(rows[0])))
    # Further digits differ between machines.
    return list(best.x.round(4).tolist())
