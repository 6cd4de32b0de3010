"""Digests of the content of package code and of local files, for the names of jobs."""

from functools import cache
from pathlib import Path

from hrbench.base.digests import ABSENT, digest, file_digest
from hrbench.base.paths import PACKAGE
from hrbench.data.sources import dataset_files
from hrbench.data.spec import DatasetSpec
from hrbench.errors import InputError
from hrbench.models.files import files_digest
from hrbench.models.spec import ModelSpec

CODE = (".py", ".html", ".css", ".yaml")


@cache
def code_digest(*packages: str) -> str:
    paths = []
    for package in packages:
        files = [*PACKAGE.glob(package), *(PACKAGE / package).rglob("*")]
        if not (found := sorted(path for path in files if path.suffix in CODE)):
            # Its digest would be a constant, and stale results would survive every change of its code.
            raise LookupError(f"hrbench has no package {package}.")
        paths += found
    return digest(list(map(file_digest, paths)))


def content_digest(spec: ModelSpec | DatasetSpec) -> str:
    """Of the files at its `path`, wherever they lie and whatever their dates."""
    assert spec.path
    try:
        if isinstance(spec, ModelSpec):
            return files_digest(spec.path)
        return digest([(file.suffix, file_digest(file)) for file in dataset_files(spec)])
    except (InputError, OSError):
        # Planning needs no files. Doctor, or the job that reads them, says what is wrong.
        return ABSENT


def folder_digest(folder: Path | None) -> str:
    files = folder.glob("[!.]*") if folder else ()
    return digest({file.name: file_digest(file) for file in files if file.is_file()})
