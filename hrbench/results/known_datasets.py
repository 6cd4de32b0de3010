"""What this machine knows of the datasets that some results name, and what may be told of a secret one."""

from pathlib import Path

import pandas as pd

from hrbench.data.spec import DatasetSpec
from hrbench.manifests.catalog import Catalog
from hrbench.results.study_json import Description


def readers_catalog() -> Catalog:
    """./manifests, and then the built-in ones."""
    return Catalog([Path("manifests").resolve()])


def dataset_spec(id: str, catalog: Catalog | None = None) -> DatasetSpec:
    """The built-in one, unless a catalog is given."""
    return DatasetSpec.from_manifest(id, (catalog or Catalog()).load("dataset", id, id).fields)


def confidential_datasets(description: Description) -> set[str]:
    """A table from elsewhere does not say which those are, so the built-in manifests are asked too."""
    built_in = Catalog().ids("dataset")
    return {
        id
        for id, info in description.datasets.items()
        if info.confidential or (id in built_in and not info.replaced_by and dataset_spec(id).confidential)
    }


def may_quote(cells: pd.Series) -> pd.Series:
    """Anything longer than an option's letter could quote a problem."""
    return cells.fillna("").str.len() > 1
