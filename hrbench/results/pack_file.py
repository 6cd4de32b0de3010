"""A pack: the files of a results folder in one zip file, with their checksums. It may be a stranger's."""

import atexit
import json
import re
import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hrbench.base.digests import file_digest
from hrbench.base.files import ANOTHER_COPY, MADE_AGAIN, naming, reading, replacing
from hrbench.errors import InputError
from hrbench.results.transcripts import TRANSCRIPTS

FORMAT = 1
CONTENTS = "pack.json"

MOST_FILES = 100_000
MOST_BYTES = 32 * 2**30
MOST_GROWTH = 100
"""The most that a pack may expand. Text unpacks to about 4 times its size, and a zip bomb to 1,000."""
ANY_GROWTH_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Pack:
    path: Path
    folder: Path
    """The folder that holds the pack's files. That of a zip file lasts until this process ends."""
    changed: Sequence[str]
    """The files that were edited, added or removed since the pack was written."""

    def named_in(self, text: str) -> str:
        """Names the pack's files by its own path, and not by the temporary folder."""
        return text.replace(str(self.folder), str(self.path))


@contextmanager
def naming_pack(pack: Pack | None) -> Iterator[None]:
    """Rewrites errors in the block to name the pack, and not its temporary folder or the store."""
    try:
        yield
    except InputError as error:
        if not pack:
            raise
        message = pack.named_in(str(error))
        raise type(error)(message.replace(MADE_AGAIN, ANOTHER_COPY)) from None


def write_pack(folder: Path, path: Path) -> None:
    """Zips a folder with its checksums. The same names and content always give the same bytes."""
    (folder / CONTENTS).write_text(
        json.dumps({"format": FORMAT, "sha256": _checksums(folder)}, indent=2) + "\n", encoding="utf-8"
    )
    with replacing(path) as partial:
        with zipfile.ZipFile(partial, "w") as archive:
            for name, file in _files(folder).items():
                member = zipfile.ZipInfo(name)
                member.compress_type, member.file_size = zipfile.ZIP_DEFLATED, file.stat().st_size
                member.external_attr = (stat.S_IFREG | 0o644) << 16
                with file.open("rb") as source, archive.open(member, "w") as target:
                    shutil.copyfileobj(source, target)
        if fault := _excess(archive.infolist(), partial.stat().st_size):
            raise InputError(
                f"{path}: not written, since {fault}. Run a selection of the study, and pack that."
            )


def is_pack(path: Path) -> bool:
    """True for a zip file, or for a folder that a pack was unzipped into."""
    return (path / CONTENTS).is_file() if path.is_dir() else path.suffix.casefold() == ".zip"


def read_pack(path: Path) -> Pack:
    with reading(path, ANOTHER_COPY, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        folder = path if path.is_dir() else _unpack(path)
        contents = json.loads((folder / CONTENTS).read_bytes())
        if (found := contents["format"]) > FORMAT:
            raise InputError(f"{path}: format {found} is newer than {FORMAT}. Upgrade hrbench to open it.")
        written, present = dict(contents["sha256"]), _checksums(folder)
    return Pack(
        path, folder, [name for name in {**written, **present} if written.get(name) != present.get(name)]
    )


def _unpack(path: Path) -> Path:
    """Checks every member of the zip file, and then unpacks it into a temporary folder."""
    with naming(path):
        archive = zipfile.ZipFile(path)
    with archive:
        members = archive.infolist()
        faults = [_excess(members, path.stat().st_size), *map(_fault, members)]
        if fault := next(filter(None, faults), None):
            raise InputError(f"{path}: refused, since {fault}. `hrbench pack` writes no such file.")
        if CONTENTS not in archive.namelist():
            raise InputError(f"{path}: not a pack, since it has no {CONTENTS}. Make one with `hrbench pack`.")
        folder = Path(tempfile.mkdtemp(prefix="hrbench-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        (folder / TRANSCRIPTS).mkdir()
        archive.extractall(folder)
    return folder


def _excess(members: Sequence[zipfile.ZipInfo], packed: int) -> str | None:
    """The limit that a pack's members exceed, if any. None is ever read past its stated size."""
    size = sum(member.file_size for member in members)
    if len(members) > MOST_FILES:
        return f"it has {len(members):,} files, and the limit is {MOST_FILES:,}"
    if size > (limit := min(MOST_BYTES, max(ANY_GROWTH_BYTES, MOST_GROWTH * packed))):
        return f"it unpacks to {size >> 20:,} MiB, and the limit for its size is {limit >> 20:,} MiB"
    if len({member.filename for member in members}) < len(members):
        return "it has two files of one name"
    return None


def _fault(member: zipfile.ZipInfo) -> str | None:
    name = member.filename
    if re.search(r"^/|^\w:|\\|(^|/)\.\.?(/|$)", name):
        return f"the path {name!r} leaves its folder"
    if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        return f"{name!r} is a link or a device"
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or name.endswith(".zst"):
        return f"{name!r} is compressed in a way that hides its size"
    return None


def _files(folder: Path) -> Mapping[str, Path]:
    """A folder's files by name, without the hidden ones that file managers leave behind."""
    files = filter(Path.is_file, folder.rglob("[!.]*"))
    return dict(sorted((str(path.relative_to(folder)), path) for path in files))


def _checksums(folder: Path) -> dict[str, str]:
    return {name: file_digest(path) for name, path in _files(folder).items() if name != CONTENTS}
