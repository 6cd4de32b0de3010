"""Cheap stand-ins for the content of package code and of local files, for the names of jobs."""

from functools import cache
from pathlib import Path

from hrbench.base.digests import digest, file_digest
from hrbench.base.paths import PACKAGE

CODE = (".py", ".html", ".css")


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


def fingerprint(path: Path | None) -> list[tuple[str, int, int]]:
    """Enough to notice an edit without reading gigabytes. The store goes by content."""
    paths = [] if path is None else sorted([path, *path.rglob("*")])
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in paths if file.is_file()]
