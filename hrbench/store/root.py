"""The store's folder: its format version, and where each thing lies in it."""

import json
from dataclasses import dataclass
from pathlib import Path

from hrbench.base.digests import digest
from hrbench.base.files import read_text, write_json
from hrbench.engines.request import Source
from hrbench.errors import InputError
from hrbench.store.ledger import Ledger

FORMAT = 1


@dataclass(frozen=True)
class Store:
    root: Path

    def check_format(self) -> None:
        marker = self.root / "format.json"
        if not marker.exists():
            return
        try:
            found = int(json.loads(read_text(marker))["format"])
        except (ValueError, LookupError, TypeError):
            raise InputError(f'{marker}: damaged. It should read {{"format": {FORMAT}}}.') from None
        if found > FORMAT:
            raise InputError(
                f"{self.root}: format {found} is newer than {FORMAT}. Upgrade hrbench to open it."
            )

    def create(self) -> None:
        self.check_format()
        if not (self.root / "format.json").exists():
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

    def revision_pin(self, repository: str) -> Path:
        return self.root / "revisions" / f"{repository.replace('/', '--')}.json"

    def end_tokens_pin(self, weights: str) -> Path:
        return self.root / "revisions" / f"{digest(weights)[:16]}.json"

    def machine(self, name: str) -> Path:
        """The description of a machine, which each record that it generated names."""
        return self.root / "machines" / f"{name}.json"

    def checkpoint(self, key: str) -> Path:
        return self.root / "checkpoints" / key
