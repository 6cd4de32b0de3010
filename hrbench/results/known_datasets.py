"""Looks up the datasets that results name on this machine: their sizes, and which are confidential."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from hrbench.data.loading import load_problems
from hrbench.data.spec import DatasetSpec
from hrbench.errors import InputError
from hrbench.manifests.catalog import Catalog
from hrbench.results.study_json import ResultsDescription


def readers_catalog() -> Catalog:
    """The catalog that searches ./manifests, and then the built-in manifests."""
    return Catalog([Path("manifests").resolve()])


def dataset_spec(id: str, catalog: Catalog | None = None) -> DatasetSpec:
    """Loads a dataset from the catalog, which by default has the built-in ones."""
    return DatasetSpec.from_manifest(id, (catalog or Catalog()).load("dataset", id, id).fields)


def known_dataset(id: str) -> DatasetSpec | None:
    """The dataset of this id in ./manifests, or the built-in one. The id is never taken for a path."""
    catalog = readers_catalog()
    return dataset_spec(id, catalog) if id in catalog.ids("dataset") else None


def dataset_size(spec: DatasetSpec | None) -> int | None:
    """The number of problems that a dataset's manifest declares, or that its local file has."""
    if spec and spec.path and not spec.rows:
        with suppress(InputError):
            return len(load_problems(spec))
    return spec.rows if spec else None


def confidential_datasets(description: ResultsDescription) -> set[str]:
    """The ids of the datasets that the results, or else the built-in manifests, mark as confidential."""
    built_in = Catalog().ids("dataset")
    return {
        id
        for id, info in description.datasets.items()
        if info.confidential or (id in built_in and not info.replaced_by and dataset_spec(id).confidential)
    }


def may_quote(cells: pd.Series) -> pd.Series:
    """A mask of the cells that could quote a problem, being longer than an option's letter."""
    return cells.fillna("").str.len() > 1
