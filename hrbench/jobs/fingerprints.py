"""Digests of the package's own code and of local files."""

from functools import cache
from pathlib import Path

from hrbench.base.digests import ABSENT, digest, file_digest
from hrbench.base.paths import PACKAGE
from hrbench.data.sources import dataset_digest
from hrbench.data.spec import DatasetSpec
from hrbench.errors import InputError, some
from hrbench.models.files import files_digest
from hrbench.models.spec import ModelSpec


def _package_files() -> dict[str, str]:
    paths = (path for path in PACKAGE.rglob("[!.]*") if path.suffix in (".py", ".html", ".css", ".yaml"))
    return {path.relative_to(PACKAGE).as_posix(): file_digest(path) for path in sorted(paths)}


_IMPORTED = _package_files()
"""The package's files when Python imported it. A later edit does not reach this process."""


@cache
def code_digest(*parts: str) -> str:
    """The digest of some files and folders of the package."""
    found = {
        part: [each for name, each in _IMPORTED.items() if f"{name}/".startswith(f"{part}/")]
        for part in parts
    }
    for part in (part for part, files in found.items() if not files):
        # An empty part's digest would be a constant, and stale results would survive every code change.
        raise LookupError(f"hrbench has no package {part}.")
    return digest(list(found.values()))


def check_package_unchanged() -> None:
    """Refuses to go on after an edit or an upgrade, since old and new code would run together."""
    if changed := sorted({name for name, _ in _IMPORTED.items() ^ _package_files().items()}):
        raise InputError(
            f"hrbench's own code changed after it was imported: {some(changed)}. Restart Python."
        )


def content_digest(spec: ModelSpec | DatasetSpec) -> str:
    """The digest of the files at a manifest's `path`, wherever they lie and whatever their dates."""
    assert spec.path
    try:
        return files_digest(spec.path) if isinstance(spec, ModelSpec) else dataset_digest(spec)
    except (InputError, OSError):
        # Planning needs no files. Doctor, or the job that reads them, says what is wrong.
        return ABSENT


def folder_digest(folder: Path | None) -> str:
    files = folder.glob("[!.]*") if folder else ()
    return digest({file.name: file_digest(file) for file in files if file.is_file()})
