"""The store's folder: its format version, and where each thing lies in it."""

import os
from dataclasses import dataclass
from pathlib import Path

from hrbench.base.digests import digest
from hrbench.base.files import read_json, write_json
from hrbench.engines.request import Source
from hrbench.errors import InputError
from hrbench.store.ledger import Ledger

FORMAT = 2


@dataclass(frozen=True)
class Store:
    root: Path

    def check_format(self) -> int:
        """The store's format, or 0 if there is no store yet."""
        marker = self.root / "format.json"
        remedy = f'It should read {{"format": {FORMAT}}}.'
        found: int = read_json(marker, remedy, lambda fields: int(fields["format"])) if marker.exists() else 0
        if found > FORMAT:
            raise InputError(
                f"{self.root}: format {found} is newer than {FORMAT}. Upgrade hrbench to open it."
            )
        return found

    def create(self) -> None:
        """Readies the store for writing. Older files stay as they are, and a read-only store stays whole."""
        found = self.check_format()
        if not found or (found < FORMAT and os.access(self.root, os.W_OK)):
            write_json(self.root / "format.json", {"format": FORMAT})

    def generations(self, source: Source) -> Path:
        """The folder of a source's generations. Each set of weights has its own, to keep indexes small."""
        return self.root / "generations" / digest([source.weights, source.adapter])[:16]

    def spending(self, source: Source) -> Path:
        return self.root / "spending" / digest(source.weights)[:16]

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.root / "ledger")

    def grades(self, dataset: str) -> Path:
        return self.root / "grades" / dataset

    def revision_pin(self, repository: str, revision: str | None) -> Path:
        return self.root / "revisions" / f"{repository}@{revision or 'main'}.json".replace("/", "--")

    def end_tokens_pin(self, weights: str) -> Path:
        return self.root / "revisions" / f"{digest(weights)[:16]}.json"

    def modes_pin(self, served: str) -> Path:
        """What was found for a server's model, so that it is probed only once, or last for an address."""
        return self.root / "servers" / f"{digest(served)[:16]}.json"

    def machine(self, name: str) -> Path:
        """The description of a machine, which each record that it generated names."""
        return self.root / "machines" / f"{name}.json"

    def checkpoint(self, key: str) -> Path:
        return self.root / "checkpoints" / key
