"""Which methods the others are measured against, and the `names.yaml` of reference folders that says so."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path
from typing import Any

from hrbench.base.paths import REFERENCE_RESULTS
from hrbench.errors import InputError
from hrbench.manifests.merging import patch
from hrbench.manifests.reading import read_yaml
from hrbench.manifests.schema import check

NAMES = "names.yaml"


@dataclass(frozen=True)
class Baselines:
    """`common.schema.json` describes each field."""

    default: str
    think: str
    no_think: str
    stand_ins: Mapping[str, str]
    trained_from: Mapping[str, str]


def read_names(
    references: Sequence[Path] = (), baselines: Mapping[str, Any] | None = None
) -> Mapping[str, Any]:
    """The paper's, changed by those of the reference folders, and then by a study's own `baselines`."""
    own = baselines or {}
    documents = [_defaults()]
    for path in references:
        # A table or a claims file may be named alone.
        if (file := (path if path.is_dir() else path.parent) / NAMES).is_file():
            documents.append(_defaults() if file.resolve() == _paper() else _read(file))
            _check_agreement(documents[-1].get("baselines", {}), own, file, "baselines")
    merged: Mapping[str, Any] = reduce(patch, [*documents, {"baselines": own}])
    return merged


@cache
def default_baselines() -> Baselines:
    return Baselines(**_defaults()["baselines"])


def _check_agreement(theirs: Mapping[str, Any], ours: Mapping[str, Any], file: Path, place: str) -> None:
    for name in theirs.keys() & ours.keys():
        if isinstance(ours[name], Mapping):
            _check_agreement(theirs[name], ours[name], file, f"{place}.{name}")
        elif theirs[name] != ours[name]:
            raise InputError(
                f"{file}: {place}.{name}: its numbers and claims are measured against {theirs[name]}, and "
                f"the study's against {ours[name]}. Make them agree, or give the study another `reference`."
            )


def _paper() -> Path:
    return REFERENCE_RESULTS / "paper" / NAMES


@cache
def _defaults() -> Mapping[str, Any]:
    return _read(_paper())


def _read(file: Path) -> Mapping[str, Any]:
    document: Mapping[str, Any] = read_yaml(file)
    check(document, "names", str(file))
    return document
