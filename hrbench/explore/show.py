"""Selects the answers that `show` prints."""

import logging
from collections.abc import Iterator
from typing import Any

from hrbench.errors import nearest
from hrbench.explore.filters import names_in, selected_rows
from hrbench.results.graded_answers import GradedAnswer, graded_answers
from hrbench.results.known_datasets import confidential_datasets
from hrbench.results.opening import Results
from hrbench.results.runs import shares

log = logging.getLogger(__name__)


def show(
    results: Results,
    *,
    wrong: bool = False,
    cut_off: bool = False,
    decision: object = None,
    confidential: bool = False,
    **selectors: Any,
) -> Iterator[GradedAnswer]:
    """Gives the selected answers in the order of the table. A bad selector raises at once."""
    rows = selected_rows(results, selectors)
    rows = rows.assign(decision=rows.get("decision", ""))
    if decision is not None:
        names, made = names_in("decision", decision), set(rows["decision"]) - {""}
        for name in sorted(set(names) - made):
            log.warning("No selected answer has the decision '%s'. %s", name, nearest(name, made))
        rows = rows[rows["decision"].isin(names)]
    if wrong:
        rows = rows[~rows["correct"]]
    if cut_off:
        rows = rows[shares(rows)["cut_off"] > 0]
    for caveat in (caveat for caveat in results.caveats if caveat.kind == "edited"):
        log.warning("%s", caveat.text)
    if results.cells_that_are("edited"):
        log.warning("These results were edited or damaged. `hrbench verify --regrade` says where.")
    # A pack has no text of confidential datasets, whatever its reader may see.
    hidden = confidential_datasets(results.description) if results.pack or not confidential else set()
    if confidential and (lacking := hidden.intersection(rows["dataset"])):
        log.warning("A pack holds no text of a confidential dataset: %s.", ", ".join(sorted(lacking)))
    return graded_answers(results, rows, hidden)
