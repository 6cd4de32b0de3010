"""Finds a dataset's files: on this machine, on the hub or at a web address."""

from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from hrbench.base.digests import as_json, digest, file_digest
from hrbench.data.hub import cached, fetch, local_copy_advice
from hrbench.data.spec import DatasetSpec, Download
from hrbench.errors import InputError


def dataset_files(spec: DatasetSpec) -> list[Path]:
    if spec.path:
        return _local(spec, spec.path)
    if spec.hub:
        folder = fetch("dataset", spec.id, spec.hub.repo, spec.hub.commit, [spec.hub.files])
        return _matching(spec.id, folder, spec.hub.files)
    assert spec.download
    return [_retrieve(spec.id, spec.download)]


def copy_at_hand(spec: DatasetSpec) -> Path | None:
    """The dataset's local or already downloaded copy, if any. The network is never used."""
    if spec.path:
        return spec.path if spec.path.exists() else None
    if spec.hub:
        return cached("dataset", spec.hub.repo, spec.hub.commit, [spec.hub.files])
    import pooch

    assert spec.download
    path: Path = pooch.os_cache("hrbench") / pooch.utils.unique_file_name(spec.download.url)
    return path if path.exists() else None


def dataset_digest(spec: DatasetSpec) -> str:
    return digest([(file.suffix, file_digest(file)) for file in dataset_files(spec)])


def recorded_fields(spec: DatasetSpec, files: str | None) -> dict[str, Any]:
    """A manifest's resolved fields. The digest of its files replaces their path, which may name its user."""
    fields = {name: value for name, value in as_json(spec).items() if name != "path"}
    if spec.hub:
        fields["hub"]["revision"] = spec.hub.commit
    return fields | {"files": files}


def _local(spec: DatasetSpec, path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"dataset {spec.id}: path: {path} does not exist.")
    if not path.is_dir():
        return [path]
    if spec.hub:
        return _matching(spec.id, path, spec.hub.files)
    if spec.download:
        return _matching(spec.id, path, PurePosixPath(urlsplit(spec.download.url).path).name)
    raise InputError(f"dataset {spec.id}: path: {path} is a folder. Name the file in it.")


def _matching(id: str, folder: Path, pattern: str) -> list[Path]:
    if files := sorted(folder.glob(pattern)):
        return files
    raise InputError(
        f"dataset {id}: {folder} has no {pattern}. Correct `hub.files`, or set `path` to the file."
    )


def _retrieve(id: str, download: Download) -> Path:
    import pooch

    try:
        return Path(pooch.retrieve(download.url, download.sha256, path=pooch.os_cache("hrbench")))
    except OSError as error:
        advice = local_copy_advice("dataset", id)
        raise InputError(f"dataset {id}: cannot fetch {download.url}: {error}\n{advice}") from None
    except ValueError as error:
        raise InputError(f"dataset {id}: download.sha256: {error}") from None
