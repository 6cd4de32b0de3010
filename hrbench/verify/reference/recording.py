"""Makes reference numbers from a study's own results, for a study that has no paper to be held to."""

from collections.abc import Iterator

import pandas as pd

from hrbench.claims.quantities import Quantity
from hrbench.errors import InputError
from hrbench.results.opening import Results
from hrbench.verify.stats.bootstrap import Bootstrap
from hrbench.verify.stats.samples import Samples

SOURCE = "hrbench record"
CONFIDENCE = "our own run"


def record(results: Results) -> pd.DataFrame:
    """Accuracy and tokens for each run of a method that needs no training.

    Training comes out differently on another processor, so trained methods are left to claims. No average
    is recorded, so that the numbers still apply where a dataset cannot be run.
    """
    samples = Samples(results.problems, results.description)
    if samples.gaps:
        gap = samples.gaps[0]
        raise InputError(
            f"Nothing was recorded: the run {' '.join(gap.run[:3])} {gap.detail}. Finish the study."
        )
    if any(sample.partial for sample in samples.by_cell.values()):
        raise InputError(
            "Nothing was recorded: the results cover only some problems. Run the study with no limit."
        )
    rows = list(_rows(Bootstrap(samples)))
    if not rows:
        raise InputError("Nothing was recorded: every method is trained. Give the study claims instead.")
    return pd.DataFrame(rows).assign(source=SOURCE, confidence=CONFIDENCE)


def _rows(bootstrap: Bootstrap) -> Iterator[dict[str, str]]:
    for model, method, dataset in bootstrap.samples.planned:
        if bootstrap.samples.description.methods[method].regime == "training_free":
            for metric in ("accuracy", "tokens"):
                value = bootstrap.draws(Quantity(model, method, dataset, metric))[0]
                # Without the sign, an accuracy this small would be refused as a fraction.
                unit = "%" if metric == "accuracy" and 0 < round(value, 1) <= 1 else ""
                yield {
                    "model": model,
                    "method": method,
                    "dataset": dataset,
                    "metric": metric,
                    "value": f"{value:.1f}{unit}",
                }
