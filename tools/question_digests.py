"""Writes the digests by which `hrbench import` knows a public dataset's questions without having a copy.

    python -m tools.question_digests aime2025 [COPY ...]

Without a copy, the dataset is downloaded. Several copies may word a question differently, but must give it
the same id.
"""

import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd

from hrbench.base.csv_tables import write_sheet
from hrbench.results.importers.questions import SHIPPED, fingerprints
from hrbench.results.known_datasets import dataset_spec


def main(id: str, *copies: str) -> None:
    spec = dataset_spec(id)
    specs = [replace(spec, path=Path(copy)) for copy in copies] or [spec]
    table = pd.DataFrame([fingerprint for each in specs for fingerprint in fingerprints(each)])
    write_sheet(table.drop_duplicates(), SHIPPED / f"{id}.csv")


if __name__ == "__main__":
    main(*sys.argv[1:])
