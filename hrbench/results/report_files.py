"""Which files of `tables/` and `figures/` the report wrote. A user may keep others beside them."""

from collections.abc import Collection
from pathlib import Path

from hrbench.base.files import read_text, replacing

LIST = ".report_files"
PATTERNS = ("tables/*.csv", "tables/*.tex", "figures/*.csv", "figures/*.pdf", "figures/*.svg")


def report_files(folder: Path) -> list[Path]:
    """A pack has no list, nor has a folder of an earlier version. There, all files of these kinds count."""
    files = [file for pattern in PATTERNS for file in folder.glob(pattern)]
    if not (folder / LIST).exists():
        return files
    listed = set(read_text(folder / LIST).splitlines())
    return [file for file in files if str(file.relative_to(folder)) in listed]


def replace_report_files(folder: Path, written: Collection[Path]) -> None:
    """Lists the new report's files, and removes those that only the last report is known to have written."""
    for file in set(report_files(folder)) - set(written) if (folder / LIST).exists() else ():
        file.unlink()
    with replacing(folder / LIST) as partial:
        partial.write_text("".join(f"{file.relative_to(folder)}\n" for file in written), encoding="utf-8")
