"""The usual selectors, applied to results and not to a study, and the groups of `--by`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from hrbench.base.cell_values import column_name
from hrbench.base.problem import Problem, seeded_order
from hrbench.claims.reading import EVERY_CLAIM, chosen
from hrbench.errors import InputError, nearest
from hrbench.manifests.method_names import TRAINING_FREE, MethodName, base_of, split_names
from hrbench.results.columns import is_ours
from hrbench.results.names import KINDS, Kind, fold
from hrbench.results.opening import Results
from hrbench.results.problems import CELL, RUN, among
from hrbench.verify.verification import verify

SELECTORS = ("table", "claim", "models", "methods", "datasets", "basis", "problems", "limit")
MOST_GROUPS = 200

Groups = Mapping[str, Mapping[str, list[str]]]


def selected_rows(results: Results, selectors: Mapping[str, Any]) -> pd.DataFrame:
    """The rows that the selectors pick. Each is a list, names between commas, or None for all."""
    rows = results.problems
    keep = pd.Series(True, rows.index)
    for selector, value in selectors.items():
        if selector not in SELECTORS:
            raise InputError(f"'{selector}' is not a selector. {nearest(selector, SELECTORS)}")
        if value is not None:
            keep &= _first(results, value) if selector == "limit" else _named(results, selector, value)
    return rows[keep]


def problem_groups(rows: pd.DataFrame, by: str) -> Groups:
    """For each dataset that has the column, the ids of the problems that have each of its values."""
    name, known = column_name(str(by)), [name for name in rows.columns if not is_ours(name)]
    if (column := f"question_{name}" if is_ours(name) else name) not in known:
        raise InputError(f"by: the problems of these results have no column '{by}'. {nearest(name, known)}")
    cells = (
        rows[["dataset", "problem_id"]].assign(value=rows[column].fillna("").astype(str)).drop_duplicates()
    )
    if cells.duplicated(["dataset", "problem_id"]).any():
        raise InputError(f"by: {column} differs between the answers to one problem. Name another column.")
    if (count := cells["value"].nunique()) > MOST_GROUPS:
        raise InputError(f"by: {column} has {count:,} values, and the limit is {MOST_GROUPS}. Name another.")
    found = {}
    for dataset, own in cells.groupby("dataset"):
        spelling = own.groupby(own["value"].str.casefold())["value"].transform("first")
        ids = own.groupby(spelling)["problem_id"].agg(list).to_dict()
        if any(ids):
            found[str(dataset)] = {value: ids[value] for value in sorted(map(str, ids), key=_natural)}
    if not found:
        raise InputError(f"by: {column} is empty in these rows. A pack omits it if it may quote a question.")
    return found


def _natural(value: str) -> str:
    """A key that sorts level 9 before level 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), value.casefold())


def names_in(selector: str, value: object) -> list[str]:
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    # A strategy that was run from Python is known by its function's name.
    texts = [getattr(item, "__name__", None) or str(item) for item in items]
    if not (names := [name for text in texts for name in split_names(text)]):
        raise InputError(f"{selector}: '{value}' names nothing.")
    return names


def ids_of(results: Results, kind: Kind, name: str, selector: str) -> list[str]:
    """The ids that a name means. It is an id, a shown name, a swept method, or a method as in `run`."""
    description = results.description
    ids = list(dict.fromkeys(getattr(run, kind) for run in description.runs))
    if name == TRAINING_FREE and kind == "method" and name not in ids:
        return [id for id in ids if description.methods[id].regime == TRAINING_FREE]
    is_plain = kind != "method" or name in ids
    if not is_plain and (meant := [each.id for each in MethodName.parse(name)]) != [name]:
        return [id for each in meant for id in ids_of(results, kind, each, selector)]
    known = results.names.find(kind, name)
    found = [id for id in ids if name in (id, base_of(id))] or [
        id for id in ids if id == known or fold(id) == fold(name)
    ]
    if not found:
        raise InputError(f"{selector}: these results have no {kind} '{name}'. {nearest(name, ids)}")
    return found


def _named(results: Results, selector: str, value: object) -> pd.Series:
    rows, description, names = results.problems, results.description, names_in(selector, value)
    match selector:
        case "problems":
            if unknown := set(names) - set(rows["problem_id"]):
                raise InputError(
                    f"problems: these results have no problem '{min(unknown)}'. "
                    "The ids are in problems.csv, and those that failed are in failures.csv."
                )
            return rows["problem_id"].isin(names)
        case "basis":
            _check(selector, names, [run.basis for run in description.runs if run.basis])
            return among(rows, RUN, [r.key for r in description.runs if r.basis in names])
        case "table":
            _check(selector, names, description.tables)
            tables = [description.tables[name] for name in names]
            cells = [
                run.cell
                for run in description.runs
                for table in tables
                if run.model in table.models and run.method in table.methods and run.dataset in table.datasets
            ]
            return among(rows, CELL, cells)
        case "claim":
            verification = verify(results)
            claims = {each.claim.id: each.claim for each in verification.claims}
            _check(selector, [name for name in names if name != EVERY_CLAIM], claims)
            quantities = [each for claim in chosen([*claims.values()], names) for each in claim.quantities()]
            quantities += [each.number.quantity for each in verification.numbers if EVERY_CLAIM in names]
            return among(rows, CELL, verification.estimator.samples.needs(quantities))
    kind = next(kind for kind in KINDS if selector == f"{kind}s")
    return rows[kind].isin([id for name in names for id in ids_of(results, kind, name, selector)])


def _first(results: Results, limit: object) -> pd.Series:
    """The problems that a run with this limit would have had."""
    if not (str(limit).isdecimal() and int(str(limit))):
        raise InputError(f"limit: '{limit}' is not a whole number of problems above 0.")
    rows, settings = results.problems, results.description.settings
    seed = settings["study"].get("seed", 0) if settings else 0
    ids = {dataset: set(own) for dataset, own in rows.groupby("dataset")["problem_id"]}
    # A problem that failed in every run has no row, and still has its place in the order.
    for run in results.description.runs:
        ids.get(run.dataset, set()).update(run.failed_problems)
    first = (
        (dataset, problem.id)
        for dataset, own in ids.items()
        for problem in seeded_order((Problem(id, "", "") for id in own), seed)[: int(str(limit))]
    )
    return among(rows, ["dataset", "problem_id"], first)


def _check(selector: str, names: Sequence[str], choices: Iterable[str]) -> None:
    if unknown := set(names) - (known := set(choices)):
        raise InputError(
            f"{selector}: these results have no '{min(unknown)}'. {nearest(min(unknown), known)}"
        )
