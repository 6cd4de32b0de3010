"""Two runs set against each other on the problems that both have, with the statistics of `verify`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import comb, isfinite
from statistics import fmean

import pandas as pd

from hrbench.claims.quantities import AVERAGE, Cell, Quantity
from hrbench.results.opening import Results
from hrbench.results.problems import CELL
from hrbench.results.study_json import ResultsDescription, RunInfo
from hrbench.stats.intervals import Estimator
from hrbench.stats.samples import Samples
from hrbench.stats.significance import ALPHA

SIDES = ("first", "second")

Outcomes = pd.DataFrame
"""A row for each problem, with `correct` and `tokens` as means over its `repeats`, and the cap `max_tokens`.

Unknown tokens are NaN.
"""


@dataclass(frozen=True)
class Gap:
    """A method's scores against a baseline's. An interval is None if there are too few problems."""

    problems: int
    accuracy: float
    baseline_accuracy: float
    accuracy_gap: float
    low: float | None
    high: float | None
    tokens: float | None
    baseline_tokens: float | None
    token_ratio: float | None
    token_ratio_low: float | None
    token_ratio_high: float | None
    won: int
    lost: int
    """The number of problems that the method got right less often than the baseline did."""


def outcomes_by_cell(rows: pd.DataFrame, samples: Samples) -> dict[Cell, Outcomes]:
    grouped = rows.astype({"tokens": float}).groupby([*CELL, "problem_id"], sort=False)
    table = grouped[["correct", "tokens"]].mean().assign(repeats=grouped.size())
    table["tokens"] = table["tokens"].where(grouped["tokens"].count() == table["repeats"])
    table["max_tokens"] = grouped["tokens"].max().fillna(0)
    runs = {Cell(*map(str, key)): own.droplevel([*CELL]) for key, own in table.groupby(CELL, sort=False)}
    for cell in runs.keys() & samples.planned:
        runs[cell]["max_tokens"] = runs[cell]["max_tokens"].clip(samples.known_cap(cell) or samples.longest)
    return runs


def on_shared(*runs: Outcomes) -> list[Outcomes]:
    shared = sorted(set.intersection(*(set(run.index) for run in runs)))
    return [run.loc[shared] for run in runs]


def _estimator(runs: Mapping[str, Sequence[Outcomes]], names: Sequence[str]) -> Estimator:
    """An estimator of each dataset's runs under these names, of which the first is the baseline."""
    parts = {
        ("", name, dataset): run for dataset in runs for name, run in zip(names, runs[dataset], strict=True)
    }
    table = pd.concat(parts, names=[*CELL, "problem_id"]).reset_index().assign(repeat=0)
    infos = (RunInfo(*cell, 0, None, len(run)) for cell, run in parts.items())
    description = replace(ResultsDescription.without_study("", infos, {}), baselines={"default": names[0]})
    return Estimator(Samples(Results(table, description)))


def net_gap(
    runs: Sequence[Outcomes], weights: Sequence[float], points_a_token: float
) -> tuple[float | None, float | None]:
    """The interval of a weighted sum of the runs' accuracies, each less what its tokens are worth."""
    names = list(map(str, range(len(runs))))
    terms = [
        (weight * worth, Quantity("", name, "shared", metric))
        for name, weight in zip(names, weights, strict=True)
        for metric, worth in (("accuracy", 1), ("tokens", -points_a_token))
    ]
    if not isfinite((estimate := _estimator({"shared": runs}, names).estimate(terms)).error):
        return None, None
    return max(estimate.low(ALPHA / 2), -100), min(estimate.high(ALPHA / 2), 100)


class Pairs:
    """Pairs of runs to compare, one a dataset, each on the problems that its two sides share."""

    def __init__(self, sides: Mapping[str, list[Outcomes]]) -> None:
        self._sides = sides
        self._estimator = _estimator(sides, SIDES)

    def gap(self, dataset: str = AVERAGE) -> Gap:
        """Compares the sides on one dataset, or on the average, which weighs each dataset equally."""
        pairs = [self._sides[dataset]] if dataset in self._sides else list(self._sides.values())
        first, second = (
            {
                name: fmean(pair[side][name].mean(skipna=False) for pair in pairs)
                for name in ("correct", "tokens")
            }
            for side in (0, 1)
        )
        gains = pd.concat([theirs["correct"] - ours["correct"] for ours, theirs in pairs])
        has_ratio = first["tokens"] > 0 and pd.notna(second["tokens"])
        ratio: tuple[float | None, float | None, float | None] = (None, None, None)
        if has_ratio:
            ratio = self._estimate(dataset, "token_multiple")
        return Gap(
            len(gains),
            100 * second["correct"],
            100 * first["correct"],
            *self._estimate(dataset, "accuracy_gain"),
            None if pd.isna(second["tokens"]) else second["tokens"],
            None if pd.isna(first["tokens"]) else first["tokens"],
            *ratio,
            int((gains > 1e-9).sum()),
            int((gains < -1e-9).sum()),
        )

    def _estimate(self, dataset: str, metric: str) -> tuple[float, float | None, float | None]:
        quantity = Quantity("", SIDES[1], dataset, metric, self._estimator.samples.baselines)
        low, high = self._estimator.interval(quantity) or (None, None)
        return self._estimator.value(quantity), low, high


def pass_at_k(run: Outcomes) -> dict[int, float]:
    """pass@k in percent for each k up to the repeats (Chen et al., 2021). Empty without repeats."""
    most = int(run["repeats"].min())
    counts = [(int(n), round(n * share)) for n, share in zip(run["repeats"], run["correct"], strict=True)]
    return {
        k: 100 * fmean(1 - comb(n - right, k) / comb(n, k) for n, right in counts)
        for k in range(1, most + 1)
        if most > 1
    }
