"""The oracle and the coin: the best and the blind choice between Full-Think's and No-Think's answers."""

from dataclasses import dataclass
from math import isclose

import pandas as pd

from hrbench.explore.pairs import Outcomes, Pairs, on_shared

Answers = pd.DataFrame
"""A run's `correct` and `tokens`, indexed by problem and repeat."""


@dataclass(frozen=True)
class Router:
    """A router that takes each answer from Full-Think or from No-Think."""

    think_share: float
    accuracy: float
    tokens: float | None


@dataclass(frozen=True)
class Coin(Router):
    """The expected scores of the random router that spends a method's tokens, and the method's gap to it."""

    accuracy_gap: float
    low: float | None
    high: float | None
    verdict: str


def oracle(think: Answers, no_think: Answers, answers: pd.Index) -> Router | None:
    """The router that thinks for just those of the `answers` that thinking turns right.

    Where a mode lacks a repeat, its mean over the problem's other repeats stands in.
    """

    def answered(mode: Answers) -> Answers:
        means = mode.groupby(level=0).mean().reindex(answers.get_level_values(0)).set_axis(answers)
        return mode.reindex(answers).where(pd.Series(answers.isin(mode.index), answers), means, axis="index")

    long, short = answered(think), answered(no_think)
    thinks = (long["correct"] * (1 - short["correct"])).dropna()
    if thinks.empty:
        return None
    spent = short["tokens"] + thinks * (long["tokens"] - short["tokens"])
    each = pd.DataFrame({"thinks": thinks, "correct": short["correct"] + thinks, "tokens": spent})
    share, accuracy, tokens = each.loc[thinks.index].groupby(level=0).mean().mean(skipna=False)
    return Router(100 * share, 100 * accuracy, None if pd.isna(tokens) else tokens)


def coin(dataset: str, *runs: Outcomes) -> Coin | None:
    """The coin of a method. `runs` are its, Full-Think's and No-Think's. None if tokens are unknown."""
    own, think, no_think = runs = tuple(on_shared(*runs))
    if own.empty or any(run["tokens"].isna().any() for run in runs):
        return None
    gain, price = (think - no_think)[["correct", "tokens"]].mean()
    spent = own["tokens"].mean()
    # If the modes cost the same then so does every mixture, and the best is the more accurate mode.
    share = min(max((spent - no_think["tokens"].mean()) / price, 0), 1) if price else float(gain > 0)
    mixture = share * think + (1 - share) * no_think
    excess = 0 if isclose(spent, mixture["tokens"].mean()) else spent - mixture["tokens"].mean()
    if price and not excess:
        # Other problems would give another share. Crediting the coin with what the method's extra tokens
        # on each problem would buy keeps its mean, and puts that noise in the interval (the delta method).
        mixture["correct"] += gain / price * (own["tokens"] - mixture["tokens"])
    gap = Pairs({dataset: [mixture, own]}).gap(dataset)
    verdict = "not shown better"
    if (gap.low or 0) > 0:
        verdict = "more accurate, but dearer" if excess > 0 else "better"
    elif (gap.high or 0) < 0:
        verdict = "less accurate, but cheaper" if excess < 0 else "worse"
    return Coin(
        100 * share, gap.baseline_accuracy, gap.baseline_tokens, gap.accuracy_gap, gap.low, gap.high, verdict
    )
