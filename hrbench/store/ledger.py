"""Which problems of each run the store can already answer or grade, so that planning replays nothing.

It only informs `plan`, `doctor` and provenance. The stages go by the generations themselves.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from hrbench.base.files import write_json


@dataclass(frozen=True)
class Entry:
    """One shard of one run, finished."""

    shard: int
    shards: int
    problems: int
    dataset_size: int
    requests: int = 0
    tokens: int = 0
    environment: Mapping[str, Any] = field(default_factory=dict)

    @property
    def places(self) -> range:
        """In the dataset's seeded order."""
        return range(self.shard, self.shard + self.problems * self.shards, self.shards)


@dataclass(frozen=True)
class Ledger:
    folder: Path

    def entries(self, key: str) -> list[Entry]:
        paths = sorted((self.folder / key[:32]).glob("[!.]*.json"))
        return [Entry(**json.loads(path.read_bytes())) for path in paths]

    def add(self, key: str, entry: Entry) -> None:
        """A replay adds nothing, so each entry keeps the machine that first did the work."""
        if set(entry.places) - covered(self.entries(key)):
            name = f"{entry.shard + 1}of{entry.shards}-{entry.problems}.json"
            write_json(self.folder / key[:32] / name, asdict(entry))


def covered(entries: Sequence[Entry]) -> set[int]:
    return {place for entry in entries for place in entry.places}
