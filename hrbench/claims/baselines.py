"""The baselines that methods are measured against, as a reference folder's `names.yaml` defines them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from hrbench.base.paths import REFERENCE_RESULTS
from hrbench.errors import InputError
from hrbench.manifests.merging import patch
from hrbench.manifests.reading import read_yaml

NAMES = "names.yaml"
PAPER_NAMES = REFERENCE_RESULTS / "paper" / NAMES


@dataclass(frozen=True)
class Baselines:
    """The ids of the baseline methods. `common.schema.json` describes each field."""

    default: str
    think: str
    no_think: str
    stand_ins: Mapping[str, str]
    trained_from: Mapping[str, str]


def read_names(
    references: Sequence[Path] = (), baselines: Mapping[str, Any] | None = None
) -> Mapping[str, Any]:
    """The paper's `names.yaml`, patched by those of the reference folders and by a study's `baselines`."""
    own = baselines or {}
    merged: Mapping[str, Any] = _defaults()
    # A table or a claims file may be named alone.
    files = [(path if path.is_dir() else path.parent) / NAMES for path in references]
    for file in files:
        if file.is_file() and file.resolve() != PAPER_NAMES:
            merged = patch(merged, _read(file))
    if files:
        _check_agreement(merged["baselines"], own, files[-1], "baselines")
    return {**merged, "baselines": patch(merged["baselines"], own)}


@cache
def default_baselines() -> Baselines:
    return Baselines(**_defaults()["baselines"])


def _check_agreement(theirs: Mapping[str, Any], ours: Mapping[str, Any], file: Path, place: str) -> None:
    for name in theirs.keys() & ours.keys():
        if isinstance(ours[name], Mapping):
            _check_agreement(theirs[name], ours[name], file, f"{place}.{name}")
        elif theirs[name] != ours[name]:
            raise InputError(
                f"{place}.{name}: the reference in {file.parent} is measured against {theirs[name]}, and the "
                f"study against {ours[name]}. Set the study's `reference` to null or to another folder. If "
                f"the reference does mean {ours[name]}, say so under `baselines` in {file}."
            )


@cache
def _defaults() -> Mapping[str, Any]:
    return _read(PAPER_NAMES)


def _read(file: Path) -> Mapping[str, Any]:
    from hrbench.manifests.schema import check  # `conclude` needs the metrics, and should not wait for it.

    document: Mapping[str, Any] = read_yaml(file)
    check(document, "names", str(file))
    return document
