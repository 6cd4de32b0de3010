"""The datasets that the selectors name by path: manifests, and files of questions that have none."""

import re
from collections.abc import Sequence

from hrbench.data.usual_columns import guess_manifest
from hrbench.errors import InputError
from hrbench.manifests.catalog import SUFFIXES
from hrbench.manifests.merging import located, merge
from hrbench.study.overrides import patches
from hrbench.study.study_catalog import StudyCatalog


def is_path(name: str) -> bool:
    """True if the name cannot be an id, which has no slash, and a dot only before a digit."""
    return bool(re.search(r"/|\.\D", name))


def dataset_paths(catalog: StudyCatalog, names: Sequence[str]) -> dict[str, str]:
    """Each path among the names, by the id that it gets. The manifests of files are put in the snapshot."""
    found: dict[str, str] = {}
    for name in filter(is_path, names if catalog.is_open else ()):
        path = located(name)
        is_manifest = path.suffix.lower() in SUFFIXES
        # Results are matched to reference numbers by id, so a file never takes that of another dataset.
        taken = {*found, *names, *(() if is_manifest else catalog.ids("dataset"))}
        ids = map(_id, (path.stem, path.name, f"{path.parent.name}_{path.name}"))
        if not (id := next((id for id in ids if id not in taken), None)):
            raise InputError(f"datasets: {name} has the name of another dataset. Rename one.")
        found[id], file = name, catalog.find("dataset", str(path.absolute()), "datasets")
        if not is_manifest and str(file) not in catalog.snapshot.fields:
            given = merge(tuple(patches(catalog.study.layers, "datasets", id)))
            catalog.snapshot.fields[str(file)] = guess_manifest(file, id, given)
        catalog.add("dataset", id, file)
    return found


def _id(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9-]+", "_", name)[:64].strip("_-") or "questions"
