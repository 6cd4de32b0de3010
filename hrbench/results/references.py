"""Finds the reference that results are held to: the reader's own, or the results folder's copy."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from hrbench.base.csv_tables import read_sheet
from hrbench.base.files import read_text, replacing
from hrbench.base.paths import REFERENCE_RESULTS
from hrbench.claims.baselines import NAMES
from hrbench.errors import InputError, nearest
from hrbench.results.names import Names
from hrbench.results.study_json import ResultsDescription

NUMBERS = "numbers.csv"
CLAIMS = "claims.yaml"
SIZES = "datasets.csv"
COPY = "reference"
OWN_COPY = (
    "The results are held to the numbers and claims that came with them, which whoever sent them could "
    "choose. Name a reference of your own with --reference."
)


def locate(name: str) -> Path:
    """Resolves a path, or the name of a folder in `reference_results`."""
    if built_in := _built_in().get(name):
        return built_in
    if not Path(name).exists():
        raise InputError(f"{name}: no such file or folder of reference results. {nearest(name, _built_in())}")
    return Path(name)


def read_sizes(paths: Sequence[Path]) -> Mapping[str, int]:
    """How many problems each dataset had where the numbers were made, if their folder says."""
    sizes, names = {}, Names(references=paths)
    for path in paths:
        # These belong with the numbers, whose `average` means nothing without them.
        file = (path.parent if path.name in (NUMBERS, CLAIMS) else path) / SIZES
        if file.is_file():
            for line, row in read_sheet(file, ["dataset", "problems"]).iterrows():
                if not row["problems"].isdecimal() or int(row["problems"]) == 0:
                    raise InputError(f"{file}: line {line}: problems: give a whole number above 0.")
                sizes[names.find("dataset", row["dataset"]) or row["dataset"]] = int(row["problems"])
    return sizes


def all_files(folder: Path) -> list[Path]:
    """Every file that is read from a reference folder."""
    return [*stated_files(folder), *(folder / name for name in (SIZES, NAMES) if (folder / name).is_file())]


def stated_files(path: Path) -> list[Path]:
    """The files of a reference that state numbers or claims."""
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in path.iterdir()
        if file.name == CLAIMS or (file.suffix.casefold() in (".csv", ".tsv") and file.name != SIZES)
        if not file.name.startswith(".")
    ]
    return sorted(files, key=lambda file: (file.name != NUMBERS, file.name))


def keep_copy(reference: Path | None, folder: Path) -> None:
    for old in all_files(folder / COPY) if (folder / COPY).is_dir() else ():
        old.unlink()
    for file in all_files(reference) if reference else ():
        with replacing(folder / COPY / file.name) as partial:
            shutil.copyfile(file, partial)


def choose_reference(
    description: ResultsDescription, folder: Path | None, readers: Path | None, *, packed: bool
) -> tuple[Path | None, list[str]]:
    """The reference to use, with warnings. The reader's own is preferred to the folder's copy."""
    if not (description.reference and folder):
        return readers, []
    copy, name, shipped = folder / COPY, Path(description.reference).name, _built_in()
    named = (folder / description.reference).resolve()
    # A path leads to the reader's own files only outside the folder, which may be a stranger's.
    is_readers = "/" in description.reference and not named.is_relative_to(folder.resolve())
    places = [readers, named if is_readers else None, shipped.get(name), copy, named]
    if packed:
        # A pack names no path here, and its author may have renamed a built-in study's reference.
        places = [readers, shipped.get(name), shipped.get(description.study), copy]
    if not (chosen := next((place for place in places if place and place.is_dir()), None)):
        return None, [f"The reference {description.reference} is not here. Name it with --reference."]
    warnings = [OWN_COPY] if chosen == copy else []
    if copy.is_dir() and (differing := _differing(chosen, copy)):
        own = f"the built-in reference {chosen.name}" if chosen == shipped.get(chosen.name) else str(chosen)
        warnings.append(
            f"The results folder's copy of its reference differs from {own}, in {', '.join(differing)}. "
            f"The results are held to {own}."
        )
    for kind, called in (("study", description.study), ("reference folder", name)):
        if (namesake := shipped.get(called)) and _differing(chosen, namesake):
            warnings.append(
                f"The {kind} is called {called}, but its reference is not the built-in one of that name. "
                f"Add --reference {called} to hold it to that."
            )
            break
    return chosen, warnings


def _built_in() -> dict[str, Path]:
    return {path.name: path for path in REFERENCE_RESULTS.iterdir() if path.is_dir()}


def _differing(first: Path, second: Path) -> list[str]:
    one, other = ({file.name: read_text(file) for file in all_files(folder)} for folder in (first, second))
    return [name for name in {**one, **other} if one.get(name) != other.get(name)]
