"""Which method to use on each model and dataset: the cheapest that is shown to keep the best accuracy."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from scipy import special

from hrbench.claims.predicates import MARGIN_POINTS
from hrbench.claims.quantities import Cell
from hrbench.errors import InputError, some
from hrbench.explore.filters import selected_rows
from hrbench.results.holding import PARTS
from hrbench.results.opening import Results
from hrbench.results.problem_sets import Part
from hrbench.results.problems import CELL
from hrbench.stats.non_inferiority import NonInferiority
from hrbench.stats.samples import Samples
from hrbench.stats.significance import ALPHA, holm_level
from hrbench.text.blocks import counted

MORE_QUESTIONS = [*range(1, 10), *(digits * 10**power for power in range(5) for digits in range(10, 100))]
"""The numbers of further questions that may be advised: to two digits, and below a million."""


@dataclass(frozen=True)
class Recommendation:
    model: str
    dataset: str
    within: float
    method: str | None = None
    """None if the baseline cannot be used."""
    shown: bool = False
    """True if the method is shown to be within the margin of every other baseline."""
    baseline: str | None = None
    """The baseline that scored highest."""
    by: str | None = None
    """What was compared: `cost`, or else `tokens`."""
    nearest: str | None = None
    """Of the cheaper methods, the one that came nearest to being shown."""
    more_questions: int | None = None
    """About how many more would show it, or rule it out. None if it is ruled out, or no number would do."""
    sentence: str = ""


def recommend(
    results: Results, within: float = MARGIN_POINTS, baseline: str | None = None, **selectors: Any
) -> list[Recommendation]:
    """A recommendation for each selected model and dataset that has two runs or more.

    `baseline` takes the place of the default one. A run that is not selected cannot be recommended, but it
    still counts as a baseline and as a method tried.
    """
    if not (isinstance(within, int | float) and 0 <= within < 100):
        raise InputError(f"within: {within!r} is not a number of points, from 0 to below 100.")
    parts = {name: value for name in PARTS if (value := selectors.pop(name, None)) is not None}
    description, rows, found = results.description, selected_rows(results, parts), []
    cells = [run.cell for run in description.runs]
    if any(value is not None for value in selectors.values()):
        cells = list(map(Cell._make, selected_rows(results, selectors)[CELL].drop_duplicates().to_numpy()))
    for model, dataset in dict.fromkeys((cell.model, cell.dataset) for cell in cells):
        own = rows[(rows["model"] == model) & (rows["dataset"] == dataset)]
        runs = [run for run in description.runs if (run.model, run.dataset) == (model, dataset)]
        asked, failed = set(own["problem_id"]), {id for run in runs for id in run.failed_problems}
        runs = [replace(r, problems=None, failed_problems=(*asked & {*r.failed_problems},)) for r in runs]
        part = replace(description, runs=tuple(runs), selectors={**description.selectors, **parts})
        samples = Samples(replace(results, problems=own, description=part, reference_sizes={}))
        if len(samples.planned) > 1 and (asked or not parts):
            allowed = [cell.method for cell in samples.planned if cell in cells]
            found.append(_Choice(samples, baseline, within).among(allowed, len(failed - asked) * (not parts)))
    return found


class _Choice:
    """The choice among one model's runs on one dataset.

    A method must be shown to be within the margin of every baseline, so it does not matter which of them
    is truly the best (Berger, 1982). Holm's procedure then corrects for the number of methods.
    """

    def __init__(self, samples: Samples, default: str | None, within: float) -> None:
        self._samples, self._within, names = samples, within, samples.baselines
        self._model, _, self._dataset = next(iter(samples.planned))
        self._cells = {cell.method: cell for cell in samples.planned}
        self._runs = {cell.method: sample for cell, sample in samples.by_cell.items()}
        self._accuracy, costs = self._means("accuracy"), self._means("cost")
        self._by = "cost" if len(costs) == len(self._runs) and any(costs.values()) else "tokens"
        self._spent = self._means(self._by)
        named = default or names.default, names.default, names.think, names.no_think
        listed = [
            *(samples.stand_in(self._model, id) for id in named),
            *filter(samples.is_baseline, self._runs),
        ]
        self._baselines = [id for id in dict.fromkeys(listed) if id in self._runs]
        self._best = max(self._baselines, key=self._accuracy.__getitem__, default="")
        self._default = listed[0] if listed[0] in self._cells else self._best
        self._test = cache(self._paired_test)
        self._level = stopping.looks[-1].level if (stopping := samples.description.stopping) else ALPHA
        # One of the runs is truly the best baseline, so there is one error fewer to make (Shaffer, 1986).
        p_values = sorted(special.ndtr(-self._z(id)) if id in self._runs else 1 for id in self._cells)[1:]
        self._needed = float(-special.ndtri(holm_level(p_values, self._level)))

    def among(self, allowed: Sequence[str], unanswered: int) -> Recommendation:
        """The choice among the `allowed` methods. `unanswered` questions failed in every run."""
        best, spent, subject = self._best, self._spent, (self._model, self._dataset, self._within)
        if self._default not in self._runs:
            remedy = (
                f"Run {self._samples.baselines.default} on these questions, or name another with --baseline."
            )
            return Recommendation(*subject, sentence=self._told(["there is no baseline to go by.", remedy]))
        kept = best if self._passes(best) else self._default
        most = max(spent.get(id, 0) for id in (best, kept))
        affordable = [id for id in allowed if spent.get(id, math.inf) <= most]
        passing = filter(self._passes, [best, *affordable])
        method = min(passing, key=lambda id: spent.get(id, 0), default=kept)
        nearest = max(
            (id for id in affordable if spent[id] < spent.get(method, 0)), key=self._z, default=None
        )
        more, outlook = self._outlook(nearest) if nearest else (None, "")

        shown = self._z(method) > self._needed
        margin = f"within {self._within:g} point{'s' * (self._within != 1)} of the best baseline"
        is_found = shown and method != best
        role = "" if is_found else f"the {'best' if method == best else 'default'} baseline, "
        questions = counted(self._runs[method].problems, "question")
        words = [f"use {method}, {role}which on {questions} {self._scores(method)}."]
        if is_found:
            tried = len(self._cells) - 1
            words += [
                f"It is shown to be {margin}{f', allowing for the {tried} methods tried' * (tried > 1)}."
            ]
        else:
            words += [f"The lead of {best} may be luck."] * (method != best)
            words += [
                f"No cheaper method is shown to be {margin}." if nearest else "No candidate is cheaper."
            ]
        if nearest and (more or not is_found):
            words += [f"The nearest cheaper one is {nearest}, which {self._scores(nearest)}.", outlook]
        sentence = self._told([*words, *self._caveats(method, unanswered)])
        return Recommendation(*subject, method, shown, best, self._by, nearest, more, sentence)

    def _z(self, method: str, more: int = 0, most: float = math.inf) -> float:
        tests = (self._test(method, id, self._within) for id in self._baselines if id != method)
        return min((test.z(more, most) for test in tests), default=math.inf)

    def _passes(self, method: str, more: int = 0, most: float = math.inf) -> bool:
        """True if a method may be recommended. The best baseline need only pass against the default one."""
        if method != self._best or method == self._default:
            return method == self._best or self._z(method, more, most) > self._needed
        needed = self._needed
        if self._lead(method) > self._within:
            # No sweep flattered this lead. Half the level leaves room for the errors of the methods.
            needed = min(needed, -special.ndtri(self._level / 2 / (len(self._baselines) - 1)))
        return self._test(method, self._default, self._within).z(more, most) > needed

    def _outlook(self, method: str) -> tuple[int | None, str]:
        """How many more questions would decide on a method, and the sentence that says so."""
        worse, needed = self._test(self._rival(method), method, -self._within), -special.ndtri(self._level)
        # The lead of the pick of several methods would not last.
        is_picked = len(self._cells) > 2 and method != self._best
        is_flattered = is_picked and self._within > 0 and self._lead(method) > 0
        premise = "If it is just as accurate" if is_flattered else "If that gap holds"
        if worse.z() > needed:
            return None, "It is shown to be worse by more than that."
        for more in MORE_QUESTIONS:
            shown = self._passes(method, more, self._within / 100 if is_flattered else math.inf)
            if shown or worse.z(more) > needed:
                outcome = "show it" if shown else "rule it out"
                return more, f"{premise}, about {counted(more, 'more question')} would {outcome}."
        return None, f"{premise}, no number of further questions would decide. The gap may still be luck."

    def _told(self, words: Sequence[str]) -> str:
        gaps = self._samples.gaps
        unusable = [f"{'a repeat of ' * (gap.run[1] in self._runs)}{gap.run[1]} ({gap.kind})" for gap in gaps]
        if unusable:
            words = [*words, f"Runs that cannot be used are left out: {some(list(dict.fromkeys(unusable)))}."]
        return f"{self._model} on {self._dataset}: {' '.join(words)}"

    def _caveats(self, method: str, unanswered: int) -> Iterator[str]:
        samples, read = self._samples, self._means("input_tokens")
        if not any(self._accuracy.values()):
            yield "No answer is right, so read some with `hrbench show` before you rely on this."
        for id in self._baselines:
            measures = self._runs[id].measures
            if (lost := np.mean(measures.get("cut_off", 0) * (measures["accuracy"] == 0))) > self._within:
                yield f"{lost:.1f}% of the answers of {id} were cut off and wrong, so try a higher cap."
        if unanswered:
            yield f"It leaves out {counted(unanswered, 'question')} that failed in every run."
        if failed := samples.failures(samples.by_cell).answers:
            yield f"The test takes {counted(failed, 'failed answer')} as wrong, or as right for a baseline."
        if samples.problem_sets[self._cells[method]].part is Part.CHOSEN:
            yield "The questions were not drawn at random, so this says nothing of others."
        if unknown := [id for id in self._runs if id not in self._spent]:
            yield f"The tokens of {some(unknown)} are not known."
        if self._by == "tokens" and samples.description.models[self._model].price:
            yield "This goes by tokens, since a run's cost is not known or the price is 0."
        elif self._by == "tokens" and read.get(method, 0) > read.get(self._best, math.inf):
            yield "It reads more input tokens than the baseline, which only a --price would count."
        yield from dict.fromkeys(run.flag for run in samples.planned[self._cells[method]] if run.flag)

    def _means(self, measure: str) -> Mapping[str, float]:
        runs = self._runs.items()
        return {id: float(run.measures[measure].mean()) for id, run in runs if measure in run.measures}

    def _paired_test(self, method: str, baseline: str, within: float) -> NonInferiority:
        """A failed answer counts as wrong for the method, and as right for the baseline."""
        ours, theirs = (
            np.where(self._runs[id].failed, failed, self._runs[id].measures["accuracy"]).mean(axis=1)
            for id, failed in ((method, 0), (baseline, 100))
        )
        return NonInferiority.of((ours - theirs) / 100, within / 100)

    def _rival(self, method: str) -> str:
        return self._default if method == self._best else self._best

    def _lead(self, method: str) -> float:
        return round(self._accuracy[method] - self._accuracy[self._rival(method)], 9)

    def _scores(self, method: str) -> str:
        text, other = f"scores {self._accuracy[method]:.1f}%", self._rival(method)
        if other != method:
            text += f" against {self._accuracy[other]:.1f}% for {other}"
            if method in self._spent and self._spent.get(other):
                ratio = self._spent[method] / self._spent[other]
                text += f", at {ratio:.{2 if ratio >= 0.01 else 4}f} times its {self._by}"
        return text
