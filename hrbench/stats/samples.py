"""The samples of a set of results, and which quantities can be computed from them."""

import copy
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from hrbench.claims.quantities import AVERAGE, SHARES, Cell, Quantity
from hrbench.manifests.catalog import Catalog
from hrbench.manifests.method_names import BASE
from hrbench.results.opening import Results
from hrbench.results.problems import CELL
from hrbench.results.setting_differences import of_cell
from hrbench.results.study_json import RunInfo
from hrbench.stats.sample import Array, Sample, SampleTable
from hrbench.stats.usable_runs import usable_runs
from hrbench.text.blocks import counted

NEEDS_ROWS = "The noise of a summary table is an upper bound. A row for each problem may settle it."
Assumption = Mapping[tuple[Cell, str], bool]
"""For each run and measure, whether failed problems take their highest (True) or lowest value."""


@dataclass(frozen=True)
class Failures:
    """Counts of what failed. A problem has an answer in each run and repeat."""

    answers: int = 0
    problems: int = 0

    def __str__(self) -> str:
        answers = f"{self.answers:,} answers to " * (self.answers > self.problems)
        return f"{answers}{counted(self.problems, 'problem')} failed"

    @property
    def note(self) -> str:
        return (
            f"{self} (see failures.csv). A verdict stands only if it does with failed answers all right or "
            "all wrong, at no tokens or at the cap."
        )


class Samples:
    """The samples of all usable runs. Within a dataset their rows are the same problems, and pair up."""

    def __init__(self, results: Results, more: Mapping[str, Array] | None = None) -> None:
        """`more` are further measures of each row."""
        self.description = description = results.description
        self.sizes, self.problem_sets = results.reference_sizes, results.problem_sets
        self.summary = results.summary
        self._assumed: Assumption = {}
        self.names, self.baselines = results.names, results.names.baselines
        self.planned: dict[Cell, list[RunInfo]] = defaultdict(list)
        for run in description.runs:
            self.planned[run.cell].append(run)
        self.planned = dict(self.planned)
        self._methods = {cell[:2] for cell in self.planned}

        self.longest = float(np.nanmax(results.problems["tokens"].to_numpy(float), initial=0))
        """The longest reply of all the results, which stands for a cap that is not known."""
        caps = results.problems.reindex(columns=[*CELL, "max_tokens"]).dropna()
        self._caps: Mapping[Any, float] = caps.groupby(CELL)["max_tokens"].max().to_dict()
        self.rows, self.gaps = usable_runs(results)
        table = SampleTable(results, more or {})
        self.rates = table.rates
        self.by_cell = {
            cell: table.sample(cell, rows, self.known_cap(cell) or self.longest)
            for cell, rows in self.rows.items()
        }
        self.has_failures = any(sample.failed.any() for sample in self.by_cell.values())

    def known_cap(self, cell: Cell) -> float:
        """The run's token cap as its rows or its description give it, or else 0."""
        return float(self._caps.get(cell) or self.description.cap(cell))

    def stand_in(self, model: str, method: str) -> str:
        other = self.baselines.stand_ins.get(method, method)
        return other if (model, method) not in self._methods and (model, other) in self._methods else method

    def run_of(self, cell: Cell, method: str) -> Cell:
        """A method's run on the cell's model and dataset, or its stand-in for a model with efforts."""
        return cell._replace(method=self.stand_in(cell.model, method))

    def averaged(self, model: str) -> Sequence[str]:
        """The datasets of `average`: the study's or, without a study, all that the model was run on."""
        found = (dataset for name, _, dataset in self.planned if name == model)
        return self.description.average_over or sorted(set(found)) or ["any dataset"]

    def cells(self, quantity: Quantity, method: str | None = None) -> list[Cell]:
        """The runs of the quantity's method, or of `method` on the same model and datasets."""
        method = self.stand_in(quantity.model, method or quantity.method)
        named = quantity.dataset in self.description.datasets
        datasets = [quantity.dataset] if named else quantity.datasets(self.averaged(quantity.model))
        return [Cell(quantity.model, method, dataset) for dataset in datasets]

    def needs(self, quantities: Iterable[Quantity]) -> list[Cell]:
        cells = {
            cell for each in quantities for method in each.methods() for cell in self.cells(each, method)
        }
        return sorted(cells)

    def values(self, cell: Cell, measure: str) -> Array:
        """A run's values of a measure that it `has`."""
        if measure == "solved_beyond_modes":
            methods = cell.method, self.baselines.think, self.baselines.no_think
            grades = [self.values(self.run_of(cell, name), "accuracy") for name in methods]
            own, think, direct = (each[:, : min(other.shape[1] for other in grades)] for each in grades)
            return np.asarray(own * (1 - think / 100) * (1 - direct / 100))
        sample = self.by_cell[cell]
        if (highest := self._assumed.get((cell, measure))) is None:
            return sample.measures[measure]
        return np.where(sample.failed, sample.highest(measure) if highest else 0, sample.measures[measure])

    def has(self, cell: Cell, measure: str) -> bool:
        known = self.summary[cell] if self.summary else [*self.by_cell[cell].measures, "solved_beyond_modes"]
        return measure in known

    def holding(self, by_cell: dict[Cell, Sample], assumed: Assumption | None = None) -> "Samples":
        """A copy of these samples with other results, or with an assumption about their failed problems."""
        other = copy.copy(self)
        other.by_cell, other._assumed = by_cell, assumed or {}
        return other

    def size(self, cell: Cell) -> float:
        """The size of the study's dataset, of which a `limit` takes a part. Infinite if unknown."""
        sample, infos = self.by_cell[cell], self.description.datasets
        return (
            (infos[cell.dataset].size or sample.population or np.inf) if sample.partial else sample.problems
        )

    def is_trained(self, method: str) -> bool:
        info = self.description.methods.get(method)
        declared = info is not None and info.regime not in ("", "training_free")
        roles = _built_in(method).get("roles", {}).values()
        return declared or method in self.baselines.trained_from or any(each != BASE for each in roles)

    def is_baseline(self, method: str) -> bool:
        return (self.description.methods[method].family or _built_in(method).get("family")) == "baseline"

    def flags(self, cells: Iterable[Cell]) -> list[str]:
        return list(
            dict.fromkeys(run.flag for cell in cells for run in self.planned.get(cell, ()) if run.flag)
        )

    def failures(self, cells: Iterable[Cell]) -> Failures:
        failed = [(cell.dataset, row) for cell in cells for row in self.by_cell[cell].failed.nonzero()[0]]
        return Failures(len(failed), len(set(failed)))

    def is_partial(self, quantities: Collection[Quantity]) -> bool:
        cells = self.needs(quantities)
        return any(self.by_cell[cell].partial for cell in cells) or any(map(self.bias, quantities))

    def bias(self, quantity: Quantity) -> str | None:
        """Why the problems behind a quantity cannot stand for the reference's, if they cannot."""
        description = self.description
        if quantity.dataset == AVERAGE and description.average_over and self.sizes:
            # A study may run a dataset beside those of its average, and its reference then lists that too.
            if lacking := ", ".join(id for id in self.sizes if id not in description.datasets):
                return f"The study's average leaves out {lacking}, which the reference has."
            if others := ", ".join(id for id in description.average_over if id not in self.sizes):
                return f"The study's average takes in {others}, which the reference has not."
        sets = filter(None, map(self.problem_sets.get, self.needs([quantity])))
        return next((each.bias for each in sets if each.bias), None)

    def lacks(self, quantities: Iterable[Quantity]) -> str | None:
        """The reason why these quantities cannot be computed, or None if they can."""
        quantities = list(quantities)
        if lacking := [cell for cell in self.needs(quantities) if cell not in self.by_cell]:
            detail = next((gap.detail for gap in self.gaps if gap.run[:3] == lacking[0]), "has no results")
            more = f" {len(lacking) - 1} more cannot be used either." if len(lacking) > 1 else ""
            return f"The run {' '.join(lacking[0])} {detail.rstrip('.')}.{more}"
        for quantity in sorted(quantities, key=str):
            measure = quantity.kind.measure
            for cell in self.needs([quantity]):
                if not self.has(cell, measure):
                    what = quantity.kind.label if measure in SHARES else f"{measure} of every problem"
                    remedy = " It needs a `price`, and the input tokens." * (measure == "cost")
                    return f"The results of {' '.join(cell)} do not record the {what}.{remedy}"
                if quantity.dataset != AVERAGE and self.is_from_average(cell, measure):
                    return f"The table gives the {measure} of {' '.join(cell[:2])} only as an average."
        return None

    def is_from_average(self, cell: Cell, measure: str) -> bool:
        return bool(self.summary) and self.summary[cell][measure].from_average

    def most_variance(self, cell: Cell, measure: str) -> float:
        """The largest variance of values from 0 to a cap that have a summary's mean (Bhatia and Davis)."""
        mean, cap = self.summary[cell][measure], self.by_cell[cell].highest(measure)
        return cap**2 / 4 if mean.from_average else mean.value * (cap - mean.value)

    def why_unbounded(self, quantities: Iterable[Quantity]) -> str | None:
        """What a summary table must add for the noise of these quantities to have a bound, if anything."""
        for quantity in quantities if self.summary else ():
            for cell in self.needs([quantity]):
                mean = self.summary[cell][quantity.kind.measure]
                if not (mean.problems or self.by_cell[cell].population):
                    return (
                        f"The size of {cell.dataset} is not known, so the noise has no bound. Give the sizes "
                        "of datasets in a column `problems`, or in the reference's datasets.csv."
                    )
                if quantity.kind.measure == "tokens" and (mean.cap or -1) < mean.value:
                    return (
                        "A mean alone does not bound the noise of tokens. Give the most that a whole answer "
                        "could have in a column `max_tokens`, or verify a row for each problem."
                    )
        return None

    def same_generations(self, first: Cell, second: Cell) -> bool:
        """True if two runs gave the same replies, which may be luck."""
        one, other = self.by_cell[first], self.by_cell[second]
        common = min(one.repeats, other.repeats)
        if first.dataset != second.dataset or (one.marks[:, :common] != other.marks[:, :common]).any():
            return False
        if all(one.generations) and all(other.generations):
            return np.array_equal(one.generations, other.generations)
        # Without the store's keys, the same length and grade on every problem are sign enough.
        return "tokens" in one.measures and bool(np.ptp(one.measures["tokens"][:, 0]))

    def must_agree(self, first: Cell, second: Cell) -> bool:
        """True if two runs send the same requests whatever the replies are. Only a study can show that."""
        if not (settings := self.description.settings) or not self.same_generations(first, second):
            return False
        one, other = ({**of_cell(settings, cell)["method"], "id": ""} for cell in (first, second))
        return one == other or (
            one.get("code") == other.get("code") and _asks_once(one) and _asks_once(other)
        )

    def share_generations(self, first: Cell, second: Cell) -> bool:
        """True if two runs have any reply in common, as a baseline and a speculative run do."""
        keys = [set(" ".join(self.by_cell[cell].generations).split()) for cell in (first, second)]
        return bool(keys[0] & keys[1]) or self.same_generations(first, second)


def _asks_once(method: Mapping[str, Any]) -> bool:
    """True for the settings of `fixed.answer` with no budget. A budget cuts some replies and goes on."""
    mode = method.get("parameters", {}).get("mode")
    return str(method.get("code")).startswith("answer ") and isinstance(mode, dict) and not mode.get("budget")


@cache
def _built_in(method: str) -> Mapping[str, Any]:
    """A built-in method's manifest, for what a table with no study does not say itself."""
    catalog = Catalog()
    return catalog.load("method", method, method).fields if method in catalog.ids("method") else {}


def cap_note(samples: Samples, quantities: Iterable[Quantity]) -> str | None:
    """Says that the longest reply stands for the cap, if it does for any token count among these."""
    cells = samples.needs({each for each in quantities if each.kind.measure not in SHARES})
    is_known = all(samples.known_cap(cell) for cell in cells if cell in samples.by_cell)
    if samples.summary or is_known or not samples.longest:
        return None
    return (
        f"The token cap is not known, so the longest reply ({samples.longest:,.0f} tokens) stands for it. "
        "If a reply could be longer, verdicts on tokens are too sure. Give the cap in a column `max_tokens`."
    )
