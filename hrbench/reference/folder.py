"""What results are held against: the numbers and claims of reference folders and files."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hrbench.claims.quantities import Quantity
from hrbench.claims.reading import Claim, read_claims
from hrbench.errors import InputError, nearest
from hrbench.reference.implications import Bound
from hrbench.reference.table import Number, read_numbers
from hrbench.results.names import Names
from hrbench.results.references import CLAIMS, stated_files

MOST_COMPARED = 10
"""How many values of one quantity are compared with each other, since the pairs grow with the square."""


@dataclass(frozen=True)
class Reference:
    numbers: Sequence[Number]
    claims: Sequence[Claim]


def claims_file(path: Path) -> Path:
    """The claims file that `--reference` names, or that of the folder that it names."""
    file = path if path.name == CLAIMS else path / CLAIMS
    if not file.is_file():
        raise InputError(f"--reference: {path} is not a folder that holds a {CLAIMS}.")
    return file


def claim_named(id: str, claims: Sequence[Claim]) -> Claim:
    if id not in (known := {claim.id: claim for claim in claims}):
        raise InputError(f"--claim: the reference has no '{id}'. {nearest(id, known)}")
    return known[id]


def read_reference(paths: Sequence[Path], names: Names, default_model: str | None = None) -> Reference:
    """Reads each file that is given, and the claims and every table of each folder."""
    numbers: list[Number] = []
    claims: list[Claim] = []
    for path in dict.fromkeys(file for given in paths for file in stated_files(given)):
        if path.suffix.casefold() in (".yaml", ".yml"):
            claims += read_claims(path, names.baselines)
        else:
            numbers += read_numbers(path, names, default_model)
    return Reference(numbers, claims)


def conflicts(numbers: Sequence[Number]) -> Iterator[tuple[Number, Number]]:
    """Pairs of values for one quantity that rounding cannot reconcile."""
    stated: dict[Quantity, list[Number]] = defaultdict(list)
    for number in numbers:
        if not number.alternatives:
            stated[number.quantity].append(number)
    for values in stated.values():
        for first, second in itertools.combinations(values[:MOST_COMPARED], 2):
            if not Bound(*first.value.bounds, ()).overlaps(Bound(*second.value.bounds, ())):
                yield first, second
