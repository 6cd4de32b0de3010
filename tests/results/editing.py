"""The edits that an author could make to a results folder, and anyone to a pack."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

from hrbench.base.csv_tables import read_sheet, write_sheet
from hrbench.results.problems import cell_checksums, read_problems_table
from hrbench.results.runs import summarise
from hrbench.results.transcripts import read_asked, write_asked


def edit_row(id, method="no_think", dataset="quiz", folder="theirs", **cells):
    table = read_sheet(path := Path(folder, "problems.csv"), ["dataset"])
    row = (table["method"] == method) & (table["dataset"] == dataset) & (table["problem_id"] == id)
    assert row.any()
    for name, value in cells.items():
        table.loc[row, name] = str(value)
    write_sheet(table if cells else table[~row], path)


def edit_description(change, folder="theirs"):
    fields = json.loads((path := Path(folder, "study.json")).read_text())
    change(fields)
    path.write_text(json.dumps(fields))


def edit_problem(id, dataset="quiz", folder="theirs", **fields):
    problems = list(read_asked(Path(folder), dataset))
    write_asked(
        Path(folder), dataset, [replace(each, **fields) if each.id == id else each for each in problems]
    )


def cover_up(folder="theirs"):
    """Makes the checksums and the summary fit the edited rows."""
    table = read_problems_table(Path(folder, "problems.csv"))
    write_sheet(summarise(table), Path(folder, "runs.csv"))
    edit_description(lambda fields: fields.update(checksums=cell_checksums(table)), folder)


def members(path="results.zip"):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rezip(files, path="results.zip"):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def everything(path="results.zip"):
    return b"\n".join(name.encode() + content for name, content in members(path).items()).decode(
        errors="replace"
    )
