"""`runs.csv`: one row for each run. Accuracy and shares are in percent, and amounts are means."""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from hrbench.base.csv_tables import read_sheet
from hrbench.graders.grade import Reason
from hrbench.results.columns import BY_PURPOSE, COLUMNS, DECIMALS
from hrbench.results.problems import CELL, RUN
from hrbench.results.study_json import MethodInfo, ResultsDescription
from hrbench.results.transcripts import RunKey

RUNS = "runs.csv"
SUMMED_UP = ("problems", "accuracy", "tokens")
ROUNDING = 0.05
THINKING, DIRECT = ("think", "high", "escalated"), ("no_think", "low")
"""Where a model has efforts, `high` and `low` stand for the two modes."""
NEITHER = ("budget", "brief_think", "minimal", "medium", "xhigh", "max")


def shares(problems: pd.DataFrame) -> pd.DataFrame:
    """For each row and each share: 100 if it applies, 0 if not, and NaN if the table does not say."""
    told = problems.reindex(columns=["reason", "decision"], fill_value="")
    reason, decision = told["reason"], told["decision"]
    cut_off = problems["cut_off"] if "cut_off" in problems else reason.eq(Reason.CUT_OFF).where(reason != "")
    # A decision such as `early_exit` does not tell the mode, and a share of the other rows would be biased.
    is_other = ~decision.isin([*THINKING, *DIRECT, *NEITHER, ""])
    names_mode = ~is_other.groupby([problems[name] for name in CELL]).transform("any") & (decision != "")
    flags = {
        "cut_off": cut_off,
        "unanswered": reason.isin([Reason.NO_ANSWER, Reason.CUT_OFF]).where(reason != ""),
        "escalated": decision.eq("escalated").where(decision != ""),
        "routed_to_think": decision.isin(THINKING).where(names_mode),
        "routed_to_no_think": decision.isin(DIRECT).where(names_mode),
    }
    return pd.DataFrame({name: flag.astype(float) * 100 for name, flag in flags.items()})


def amounts(problems: pd.DataFrame) -> pd.DataFrame:
    """The columns that are averaged in their own unit, such as `tokens`."""
    return problems.filter([name for name, column in COLUMNS.items() if column.averaged]).astype(float)


def summarise(problems: pd.DataFrame, description: ResultsDescription | None = None) -> pd.DataFrame:
    """One row for each run of a checked table. A description adds failed problems and swept parameters."""
    values = pd.concat(
        [
            problems[RUN],
            (problems["correct"] * 100.0).rename("accuracy"),
            amounts(problems),
            shares(problems),
            # A problem that made no call for a purpose spent nothing on it.
            problems.filter(regex=f"^{BY_PURPOSE}").astype(float).fillna(0),
        ],
        axis="columns",
    )
    runs = values.groupby(RUN, sort=False)
    summary = runs.mean()
    for name in amounts(problems).columns:
        # A mean over only the problems whose amount is known could be biased.
        summary[name] = summary[name].where(runs[name].count() == runs.size())
    summary = summary.round(dict.fromkeys(summary.columns, 6) | {"cost": DECIMALS})
    summary.insert(0, "problems", runs.size())
    if description:
        failed = {run.key: len(run.failed_problems) for run in description.runs}
        summary["failed"] = [failed.get(run, 0) for run in summary.index]
    return _with_sweeps(summary.reset_index(), description.methods if description else {})


def _with_sweeps(runs: pd.DataFrame, methods: Mapping[str, MethodInfo]) -> pd.DataFrame:
    """A column for each swept parameter. One that is named like a column of ours gets a prefix."""
    values = [methods[id].swept if id in methods else {} for id in runs["method"]]
    swept = pd.DataFrame(values, index=runs.index, dtype=object)
    return runs.join(swept.rename(columns=lambda name: f"parameter_{name}" if name in runs else name))


def summary_faults(problems: pd.DataFrame, path: Path) -> Iterator[tuple[RunKey, str, object, object]]:
    """Each run, column, stated value and true value where a `runs.csv` does not sum up these rows."""
    tables = read_sheet(path, [*RUN, *SUMMED_UP]), summarise(problems)
    stated, found = ({_run_of(row): row for row in table.to_dict("records")} for table in tables)
    for run in stated.keys() ^ found.keys():
        yield (
            (run, "row", "a run", "no rows of it")
            if run in stated
            else (run, "row", "none", "a run without one")
        )
    for run, name in itertools.product(stated.keys() & found.keys(), SUMMED_UP):
        recorded, value = stated[run][name], plain_value(found[run][name])
        if recorded if value is None else not abs(pd.to_numeric(recorded, "coerce") - value) <= ROUNDING:
            yield run, name, recorded, value


def _run_of(row: Mapping[Any, Any]) -> RunKey:
    repeat = str(row["repeat"])
    return row["model"], row["method"], row["dataset"], int(repeat) if repeat.isdecimal() else -1


def plain_value(value: Any) -> Any:
    """A table's cell as JSON has it: None if it is unknown, and a whole number without a decimal point."""
    if pd.isna(value):
        return None
    return int(value) if isinstance(value, float) and value % 1 == 0 else value
