"""What results are held against: the numbers, claims and dataset sizes of reference folders and files."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hrbench.base.csv_tables import read_sheet
from hrbench.base.paths import REFERENCE_RESULTS
from hrbench.claims.baselines import NAMES
from hrbench.claims.quantities import Quantity
from hrbench.claims.reading import Claim, read_claims
from hrbench.errors import InputError, nearest
from hrbench.results.names import Names
from hrbench.verify.reference.table import Number, read_numbers

NUMBERS = "numbers.csv"
CLAIMS = "claims.yaml"
SIZES = "datasets.csv"


@dataclass(frozen=True)
class Reference:
    numbers: Sequence[Number]
    claims: Sequence[Claim]


def locate(name: str) -> Path:
    """A path, or the name of a folder of `reference_results`."""
    shipped = [folder.name for folder in REFERENCE_RESULTS.iterdir() if folder.is_dir()]
    if name in shipped:
        return REFERENCE_RESULTS / name
    if not Path(name).exists():
        raise InputError(f"{name}: no such file or folder of reference results. {nearest(name, shipped)}")
    return Path(name)


def claims_file(path: Path) -> Path:
    """Of the folder, or the file, that `--reference` names."""
    file = path if path.name == CLAIMS else path / CLAIMS
    if not file.is_file():
        raise InputError(f"--reference: {path} is not a folder that holds a {CLAIMS}.")
    return file


def read_reference(paths: Sequence[Path], names: Names, default_model: str | None = None) -> Reference:
    """Of a folder, its claims and every table in it. Of a file, that file."""
    numbers: list[Number] = []
    claims: list[Claim] = []
    for path in dict.fromkeys(file for given in paths for file in _files(given)):
        if path.suffix.casefold() in (".yaml", ".yml"):
            claims += read_claims(path, names.baselines)
        else:
            numbers += read_numbers(path, names, default_model)
    return Reference(numbers, claims)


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


def conflicts(numbers: Sequence[Number]) -> Iterator[tuple[Number, Number]]:
    """Pairs of values for one quantity that rounding cannot reconcile."""
    stated: dict[Quantity, list[Number]] = defaultdict(list)
    for number in numbers:
        if not number.alternatives:
            stated[number.quantity].append(number)
    for values in stated.values():
        for first, second in itertools.combinations(values, 2):
            (low, high), (other_low, other_high) = first.value.bounds, second.value.bounds
            if (
                min(high, other_high) - max(low, other_low) < 1e-9
                and first.value.bounds != second.value.bounds
            ):
                yield first, second


def all_files(folder: Path) -> list[Path]:
    """All that is read of a reference folder."""
    return [*_files(folder), *(folder / name for name in (SIZES, NAMES) if (folder / name).is_file())]


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in path.iterdir()
        if file.name == CLAIMS or (file.suffix.casefold() in (".csv", ".tsv") and file.name != SIZES)
        if not file.name.startswith(".")
    ]
    return sorted(files, key=lambda file: (file.name != NUMBERS, file.name))
