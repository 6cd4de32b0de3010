"""A results folder's own copy of its reference, and the reader's reference and datasets of the same names."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from hrbench.base.files import read_text, replacing
from hrbench.base.paths import REFERENCE_RESULTS
from hrbench.data.spec import DatasetSpec
from hrbench.jobs.fingerprints import content_digest
from hrbench.jobs.run_records import spec_fields
from hrbench.manifests.catalog import Catalog
from hrbench.results.opening import Results
from hrbench.results.study_json import Description
from hrbench.verify.reference.folder import all_files

COPY = "reference"
PROBLEM_FIELDS = ("domain", "hub", "download", "columns", "where", "errata", "files")
"""What decides a dataset's problems. How they are laid out and graded is a study's own affair."""
OWN_COPY = (
    "The results are held to the numbers and claims that came with them, which whoever sent them could "
    "choose. Name a reference of your own with --reference."
)


def keep_copy(reference: Path | None, folder: Path) -> None:
    for old in all_files(folder / COPY) if (folder / COPY).is_dir() else ():
        old.unlink()
    for file in all_files(reference) if reference else ():
        with replacing(folder / COPY / file.name) as partial:
            shutil.copyfile(file, partial)


def choose_reference(results: Results) -> tuple[Path | None, list[str]]:
    """The reader's own before the folder's copy, and what the reader should be told of that choice."""
    description, folder = results.description, results.folder
    if not (description.reference and folder):
        return results.reference, []
    copy, name = folder / COPY, Path(description.reference).name
    named = (folder / description.reference).resolve()
    # A path leads to the reader's own files only outside the folder, which may be a stranger's.
    is_readers = "/" in description.reference and not named.is_relative_to(folder.resolve())
    places = [results.reference, named if is_readers else None, _built_in(name), copy, named]
    if results.pack:
        # It names no place on this machine, and its author may have renamed a built-in study's reference.
        places = [results.reference, _built_in(name), _built_in(description.study), copy]
    if not (chosen := next((place for place in places if place and place.is_dir()), None)):
        return None, [f"The reference {description.reference} is not here. Name it with --reference."]
    warnings = [OWN_COPY] if chosen == copy else []
    if copy.is_dir() and (differing := _differing(chosen, copy)):
        own = f"the built-in reference {chosen.name}" if chosen == _built_in(chosen.name) else str(chosen)
        warnings.append(
            f"The results folder's copy of its reference differs from {own}, in {', '.join(differing)}. "
            f"The results are held to {own}."
        )
    for kind, called in (("study", description.study), ("reference folder", name)):
        if (namesake := _built_in(called)) and _differing(chosen, namesake):
            warnings.append(
                f"The {kind} is called {called}, but its reference is not the built-in one of that name. "
                f"Add --reference {called} to hold it to that."
            )
            break
    return chosen, warnings


def dataset_warnings(description: Description) -> Iterator[str]:
    catalog, used = Catalog(), {run.dataset for run in description.runs if description.study}
    for id in sorted(used.intersection(catalog.ids("dataset"))):
        spec = DatasetSpec.from_manifest(id, catalog.load("dataset", id, id).fields)
        info, theirs = description.datasets[id], (description.settings or {}).get("datasets", {}).get(id)
        ours = spec_fields(spec, content_digest(spec) if spec.path else None)
        fields = [name for name in PROBLEM_FIELDS if theirs and theirs.get(name) != ours.get(name)]
        if info.size not in (None, spec.rows):
            fields.append(f"size ({info.size:,} problems, not {spec.rows:,})")
        if info.replaced_by or not fields:
            continue
        if fields == ["files"] and not spec.path:
            yield f"The dataset {id} was read from a local copy, which is not compared with the built-in one."
        else:
            yield f"The dataset {id} differs from the built-in one of that name, in: {', '.join(fields)}."


def _built_in(name: str) -> Path | None:
    return next((path for path in REFERENCE_RESULTS.iterdir() if path.is_dir() and path.name == name), None)


def _differing(first: Path, second: Path) -> list[str]:
    one, other = ({file.name: read_text(file) for file in all_files(folder)} for folder in (first, second))
    return [name for name in {**one, **other} if one.get(name) != other.get(name)]
