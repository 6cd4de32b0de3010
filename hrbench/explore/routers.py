"""The oracle and random routers between the two modes, which a switching method is compared with."""

from dataclasses import dataclass
from statistics import fmean

import pandas as pd

from hrbench.explore.pairs import Outcomes, Pairs, on_shared
from hrbench.results.opening import Results
from hrbench.results.problems import RUN

NOT_THINKING = {"no_think", "low"}
THINKING = {"think", "high", "medium", "budget", "escalated"}
"""The names of modes, and of the decisions that stand for them."""


@dataclass(frozen=True)
class Router:
    """A router that takes each problem's answer from Full-Think or from No-Think."""

    think_share: float
    accuracy: float
    tokens: float | None


@dataclass(frozen=True)
class Coin(Router):
    """The expected scores of a router that chooses at random, and a method's gap to them."""

    accuracy_gap: float
    low: float | None
    high: float | None


def oracle(think: Outcomes, no_think: Outcomes) -> Router:
    """The router that thinks only where that turns the answer right."""
    thinks = think["correct"] > no_think["correct"]
    chosen = think.where(thinks, no_think, axis="index")
    tokens = float(chosen["tokens"].mean(skipna=False))
    return Router(100 * thinks.mean(), 100 * chosen["correct"].mean(), None if pd.isna(tokens) else tokens)


def coin(results: Results, rows: pd.DataFrame, *runs: Outcomes) -> Coin | None:
    """The random router for a method with these `rows`. `runs` are its, Full-Think's and No-Think's."""
    own, think, no_think = on_shared(*runs)
    if own.empty or (share := _think_share(results, rows[rows["problem_id"].isin(own.index)])) is None:
        return None
    dataset = rows["dataset"].iloc[0]
    gap = Pairs({dataset: [share * think + (1 - share) * no_think, own]}).gap(dataset)
    return Coin(100 * share, gap.baseline_accuracy, gap.baseline_tokens, gap.accuracy_gap, gap.low, gap.high)


def _think_share(results: Results, rows: pd.DataFrame) -> float | None:
    """The share of answers for which a method thought, by its decisions or else by its calls' modes."""
    if "decision" in rows and set(rows["decision"]) <= THINKING | NOT_THINKING:
        return float(rows["decision"].isin(THINKING).mean())
    ids = set(rows["problem_id"])
    modes = [
        {call.mode.partition(" ")[0] for call in transcript.calls}
        for run in rows[RUN].drop_duplicates().itertuples(False, None)
        for transcript in results.transcripts(run)
        if transcript.problem_id in ids
    ]
    if len(modes) == len(rows) and all(each and each <= THINKING | NOT_THINKING for each in modes):
        return fmean(bool(each & THINKING) for each in modes)
    return None
