"""Which problems of each run the store can already answer or grade, so that planning replays nothing.

The ledger only informs `plan`, `doctor` and provenance. The stages go by the generations themselves.
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from hrbench.base.files import read_json, write_json
from hrbench.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LedgerEntry:
    """One shard of one run, finished."""

    shard: int
    shards: int
    problems: int
    dataset_size: int
    requests: int = 0
    tokens: int = 0
    environment: Mapping[str, Any] = field(default_factory=dict)
    """The machine that generated. Only version 0.1 set it, since its generations name none."""
    failed: Sequence[int] = ()
    """The positions of the problems that failed and will be tried again."""

    @property
    def places(self) -> set[int]:
        """The positions of the shard's finished problems in the dataset's seeded order."""
        return set(range(self.shard, self.shard + self.problems * self.shards, self.shards)) - {*self.failed}


@dataclass(frozen=True)
class Ledger:
    folder: Path

    def entries(self, keys: Iterable[str]) -> list[LedgerEntry]:
        entries = []
        for path in (path for key in keys for path in sorted((self.folder / key[:32]).glob("[!.]*.json"))):
            try:
                entries.append(read_json(path, "It counts as absent.", lambda fields: LedgerEntry(**fields)))
            except InputError as error:
                _warn_once(str(error))
        return entries

    def add(self, key: str, entry: LedgerEntry) -> None:
        """Records an entry, unless earlier ones cover its problems, as after a replay."""
        if entry.places - covered(self.entries([key])):
            name = f"{entry.shard + 1}of{entry.shards}-{entry.problems}.json"
            write_json(self.folder / key[:32] / name, asdict(entry))


def covered(entries: Sequence[LedgerEntry]) -> set[int]:
    return {place for entry in entries for place in entry.places}


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)
