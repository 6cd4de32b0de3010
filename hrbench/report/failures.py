"""The ways in which switching goes wrong, counted for every method that each can apply to."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hrbench.claims.quantities import Cell
from hrbench.results.graded_answers import GradedAnswer, graded_answers
from hrbench.results.known_datasets import confidential_datasets
from hrbench.results.opening import Results
from hrbench.results.runs import shares
from hrbench.stats.samples import Samples

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Answers:
    """A run's first repeat, with a place for each problem of its dataset."""

    rows: NDArray[np.intp]
    """Each problem's row in the table of problems, or -1 if it failed."""
    columns: Mapping[str, NDArray[Any]]

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name][self.rows]


def _solved(own: Answers, others: Sequence[Answers]) -> Mask:
    return others[0]["correct"]


@dataclass(frozen=True)
class Condition:
    """A failure case's rule: it counts the wrong answers with the `sign`, out of the problems `among`."""

    out_of: str = "the problems that {} solved"
    among: Callable[[Answers, Sequence[Answers]], Mask] = _solved
    sign: str | None = None
    """A column of flags. A run that does not record it is not counted."""
    families: Sequence[str] = ()
    """The families that can take the decision in `sign`. Others count only once they have taken it."""
    shorter: bool = False


CONDITIONS = {
    "lost": Condition(),
    "shorter_and_lost": Condition(shorter=True),
    "skipped_thinking_and_lost": Condition(sign="routed_to_no_think", families=("routing", "speculation")),
    "small_budget_and_lost": Condition(sign="limited", families=("routing",)),
    "cut_off_and_lost": Condition(sign="cut_off"),
    "escalated_and_wrong": Condition(
        "the problems that it escalated", lambda own, _: own["escalated"] > 0, "escalated", ("speculation",)
    ),
    "all_wrong": Condition(
        "the problems that {} got wrong",
        lambda _, others: ~np.any([run["correct"] for run in others], axis=0),
    ),
    "wrong": Condition("all the problems that have a result", lambda own, _: own.rows >= 0),
}
"""The condition for each value of a failure case's `when`."""

LIMITED = ("budget", "medium", "brief_think")
"""The decisions to think, but less than the model could."""
FALLBACK = {"title": "The answer is wrong", "when": "wrong", "against": []}
"""The failure case for results that have none of the baselines that the other cases need."""


@dataclass(frozen=True)
class Count:
    model: str
    method: str
    against: str
    """The names of the methods that it is set against."""
    others: Sequence[str]
    """The ids of those methods, and of any that only an example shows."""
    found: Mapping[str, tuple[Sequence[str], int]]
    """For each dataset, the ids of the problems that fit, and how many could."""

    @property
    def total(self) -> tuple[int, int]:
        return sum(len(ids) for ids, _ in self.found.values()), sum(among for _, among in self.found.values())


@dataclass(frozen=True)
class Case:
    title: str
    out_of: str
    counts: Sequence[Count]
    examples: Sequence[Sequence[GradedAnswer]]
    """For each dataset that has one, an answer that fails and those that it is set against."""

    @property
    def worst(self) -> Count:
        return max(self.counts, key=lambda count: count.total[0])


class FailureCases:
    def __init__(self, results: Results, samples: Samples) -> None:
        self._results, self._samples, problems = results, samples, results.problems
        self._names, self._description = results.names, results.description
        self._hidden = confidential_datasets(results.description)
        self._shown: dict[str, set[str]] = defaultdict(set)
        decision = problems.reindex(columns=["decision"], fill_value="")["decision"]
        table = shares(problems).assign(limited=decision.isin(LIMITED).where(decision != "").astype(float))
        columns = {str(name): table[name].to_numpy() for name in table}
        columns |= {
            "correct": problems["correct"].to_numpy(bool),
            "tokens": problems["tokens"].to_numpy(float),
            "id": problems["problem_id"].to_numpy(),
        }
        self._runs = {
            cell: Answers(np.where(first < len(problems), first, -1), columns)
            for cell, (first, *_) in samples.rows.items()
        }

    def cases(self, patterns: Mapping[str, Any]) -> list[Case]:
        wanted = [pattern for pattern in patterns.values() if pattern]
        cases = [case for pattern in wanted for case in self._case(pattern)]
        return cases if cases or not wanted else list(self._case(FALLBACK))

    def _case(self, pattern: Mapping[str, Any]) -> Iterator[Case]:
        condition, counts = CONDITIONS[pattern["when"]], []
        for model, method, against in self._subjects(pattern):
            runs = {
                dataset: [self._runs[Cell(model, name, dataset)] for name in (method, *against)]
                for dataset in self._description.datasets
                if all((model, name, dataset) in self._runs for name in (method, *against))
            }
            if "methods" not in pattern and not self._applies(condition, method, runs):
                continue
            if found := {name: both for name, each in runs.items() if (both := _fitting(condition, *each))}:
                # A problem is lost against the first baseline. The rest only appear in the example.
                counted = against[:1] if condition.among is _solved else against
                named = " and ".join(self._names.show("method", name) for name in counted)
                counts.append(Count(model, method, named, against, found))
        if counts:
            who = counts[0].against
            if any(count.against != who for count in counts):
                who = "the other method" + "s" * (len(counted) > 1)
            open_datasets = (name for name in self._description.datasets if name not in self._hidden)
            examples = [each for name in open_datasets if (each := self._example(counts, name))]
            yield Case(pattern["title"], condition.out_of.format(who), counts, examples)

    def _example(self, counts: Sequence[Count], dataset: str) -> list[GradedAnswer]:
        """The answers to a problem not yet shown. It has the median length, so as not to pick for effect."""
        found = [(count, count.found[dataset][0]) for count in counts if dataset in count.found]
        fresh = [(count, left) for count, ids in found if (left := set(ids) - self._shown[dataset])]
        if not fresh:
            return []
        # That No-Think loses problems teaches nothing about switching.
        infos = self._description.methods
        count, ids = max(fresh, key=lambda each: (infos[each[0].method].family != "baseline", len(each[1])))
        own, *_ = runs = [self._runs[Cell(count.model, id, dataset)] for id in (count.method, *count.others)]
        places = np.flatnonzero((own.rows >= 0) & pd.Index(own["id"]).isin(ids))
        chosen = places[np.argsort(own["tokens"][places], kind="stable")[len(places) // 2]]
        self._shown[dataset].add(own["id"][chosen])
        rows = self._results.problems.iloc[[run.rows[chosen] for run in runs]]
        return list(graded_answers(self._results, rows))

    def _subjects(self, pattern: Mapping[str, Any]) -> Iterator[tuple[str, str, list[str]]]:
        """A model, a method that may fail, and the methods that it is set against."""
        baselines = self._samples.baselines
        pairs = dict.fromkeys(cell[:2] for cell in self._samples.planned)
        models = [model for model, _ in pairs]
        for model, method in sorted(pairs, key=lambda pair: models.index(pair[0])):
            known = {**vars(baselines), "trained_from": baselines.trained_from.get(method)}
            named = pattern.get("methods") or [method, *(known[role] for role in pattern["against"])]
            if all(named):
                first, *against = (self._samples.stand_in(model, name) for name in named)
                if first == method and method not in against:
                    yield model, method, against

    def _applies(self, condition: Condition, method: str, runs: Mapping[str, Sequence[Answers]]) -> bool:
        info = self._description.methods[method]
        # Other papers' methods belong to a family too, but have decisions of their own.
        if not (condition.families and condition.sign) or (
            info.family in condition.families and not info.citation
        ):
            return True
        taken = {flag > 0 for own, *_ in runs.values() for flag in own[condition.sign][own.rows >= 0]}
        # One that is built never to think, as Chain-of-Draft is, has made no choice.
        return info.family != "baseline" and any(taken) and not (info.citation and all(taken))


def _fitting(condition: Condition, own: Answers, *others: Answers) -> tuple[list[str], int] | None:
    """The ids of the problems that fit and how many could, or None if the results do not say."""
    # A problem that failed in one run cannot be set against the others.
    shared = np.all([run.rows >= 0 for run in (own, *others)], axis=0)
    sign = own[condition.sign] if condition.sign else np.ones(len(shared))
    if condition.shorter:
        sign = others[0]["tokens"] - own["tokens"]
    if np.isnan(sign[shared]).any():
        return None
    among = shared & condition.among(own, others)
    return list(own["id"][among & ~own["correct"] & (sign > 0)]), int(among.sum())
