"""Warns where a study's dataset has the name of a built-in one, and other problems."""

from collections.abc import Iterator

from hrbench.data.sources import dataset_digest, recorded_fields
from hrbench.manifests.catalog import Catalog
from hrbench.results.known_datasets import dataset_spec
from hrbench.results.study_json import ResultsDescription

PROBLEM_FIELDS = ("domain", "hub", "download", "columns", "where", "errata", "files")
"""The fields that decide a dataset's problems. A study may lay them out and grade them in its own way."""


def dataset_warnings(description: ResultsDescription) -> Iterator[str]:
    used = {run.dataset for run in description.runs if description.study}
    for id in sorted(used.intersection(Catalog().ids("dataset"))):
        spec = dataset_spec(id)
        info, theirs = description.datasets[id], (description.settings or {}).get("datasets", {}).get(id)
        ours = recorded_fields(spec, dataset_digest(spec) if spec.path else None)
        fields = [name for name in PROBLEM_FIELDS if theirs and theirs.get(name) != ours.get(name)]
        if info.size not in (None, spec.rows):
            fields.append(f"size ({info.size:,} problems, not {spec.rows:,})")
        if info.replaced_by or not fields:
            continue
        if fields == ["files"] and not spec.path:
            yield f"The dataset {id} was read from a local copy, which is not compared with the built-in one."
        else:
            yield f"The dataset {id} differs from the built-in one of that name, in: {', '.join(fields)}."
