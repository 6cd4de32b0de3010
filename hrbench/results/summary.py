"""A summary table: the mean accuracy and tokens of each run, with no row for each problem."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hrbench.claims.quantities import AVERAGE, Cell
from hrbench.errors import InputError
from hrbench.results.names import KINDS, Names
from hrbench.results.problems import CELL


@dataclass(frozen=True)
class Mean:
    value: float
    rounding: float
    origin: str
    problems: int | None = None
    cap: float | None = None
    """The most tokens that one answer could have."""
    from_average: bool = False
    """True if the table has only the average over datasets, so that this stands for nothing by itself."""


Summary = Mapping[Cell, Mapping[str, Mean]]
"""The `accuracy` and the `tokens` of each run, as far as the table gives them."""


def by_dataset(summary: Summary, names: Names, averaged: Sequence[str]) -> Summary:
    """Replaces each average by values for its datasets, which are the table's own unless they are named."""
    ids = {kind: names.ids(kind, {getattr(cell, kind) for cell in summary}) for kind in KINDS}
    runs: dict[Cell, dict[str, Mean]] = defaultdict(dict)
    for cell, means in summary.items():
        runs[Cell(*(ids[kind][getattr(cell, kind)] for kind in KINDS))] = dict(means)
    own = list(dict.fromkeys(cell.dataset for cell in runs if cell.dataset != AVERAGE))
    datasets = averaged or (own if len(own) > 1 else ())
    for cell in [cell for cell in runs if cell.dataset == AVERAGE and datasets]:
        parts = [runs[cell._replace(dataset=dataset)] for dataset in datasets]
        for measure, average in runs.pop(cell).items():
            given = [part[measure] for part in parts if measure in part]
            lacking = [part for part in parts if measure not in part]
            rest = len(parts) * average.value - sum(each.value for each in given)
            slack = len(parts) * average.rounding + sum(each.rounding for each in given) + 1e-6
            most = 100 * len(lacking) if measure == "accuracy" or not lacking else np.inf
            if not -slack <= rest <= most + slack:
                raise InputError(
                    f"{average.origin}: the average {measure} of {average.value:g} is not the plain mean of "
                    f"{', '.join(datasets)}. Correct it, or leave it out."
                )
            for part in lacking:
                value = min(max(rest, 0), most) / len(lacking)
                part[measure] = replace(average, value=value, from_average=True)
    for cell, means in runs.items():
        if "accuracy" not in means:
            given_in, run = means["tokens"].origin, " ".join(cell)
            raise InputError(f"{given_in}: gives the tokens of {run}, but no accuracy of it. Add that.")
    return runs


def summary_runs(summary: Summary) -> pd.DataFrame:
    """One row for each run, with the columns of `runs.csv` that a summary has."""
    rows = [
        {**cell._asdict(), "repeat": 0, "problems": next(iter(means.values())).problems}
        | {measure: mean.value for measure, mean in means.items()}
        for cell, means in summary.items()
    ]
    return pd.DataFrame(rows).reindex(columns=[*CELL, "repeat", "problems", "accuracy", "tokens"])


def stand_in_rows(summary: Summary, sizes: Mapping[str, int | None]) -> pd.DataFrame:
    """A row for each problem that holds its run's means. A run of unknown size has one row."""
    runs = summary_runs(summary)
    runs["max_tokens"] = [means["tokens"].cap if "tokens" in means else None for means in summary.values()]
    counts = runs["problems"].astype(float).fillna(runs["dataset"].map(sizes).astype(float)).fillna(1)
    rows = runs.loc[runs.index.repeat(counts.astype(int))].astype({"max_tokens": float})
    rows = rows.assign(
        problem_id=rows.groupby(level=0).cumcount().astype(str), correct=rows["accuracy"] / 100
    )
    return rows.drop(columns=["problems", "accuracy"]).reset_index(drop=True)
