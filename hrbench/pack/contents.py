"""Chooses and prepares what a pack holds of a results folder."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import orjson

from hrbench.base.csv_tables import read_sheet, write_sheet
from hrbench.base.digests import file_digest
from hrbench.base.files import MADE_AGAIN, read_json, write_json
from hrbench.errors import WITHHELD, InputError
from hrbench.pack.privacy import Scrubber
from hrbench.results.columns import Holds, holds
from hrbench.results.known_datasets import confidential_datasets, may_quote
from hrbench.results.opening import Results, open_results
from hrbench.results.pack_file import is_pack, write_pack
from hrbench.results.problems import CELL, FAILURES, PROBLEMS, RUN
from hrbench.results.references import COPY, all_files
from hrbench.results.report_files import report_files
from hrbench.results.stopping import STOPPING, write_stopping
from hrbench.results.study_json import FILE_NAME
from hrbench.results.transcripts import in_pack, problems_file, run_file
from hrbench.results.writing import SOURCE_COPIES

REPORT = ("report.html", "verdicts.md", "verdicts.json")
SCRUBBED = ("runs.csv", *REPORT, SOURCE_COPIES)
WORDS_IN_AN_ID = 4
"""The most words in a confidential problem's id or decision. A longer one may be a quotation."""


def pack(folder: Path, output: Path) -> list[str]:
    """Writes a pack of the folder, and returns warnings for its author."""
    if output.is_dir() or not is_pack(output):
        raise InputError(f"{output}: a pack is a file whose name ends in .zip.")
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder. Name a results folder, which has a {PROBLEMS}.")
    results = open_results(folder)
    if not (folder / PROBLEMS).exists():
        raise InputError(f"{folder}: has no {PROBLEMS}. {MADE_AGAIN}")
    with tempfile.TemporaryDirectory(prefix="hrbench-") as name:
        packer = _Packer(results, folder, Path(name))
        warnings = [*_edits(results, folder), *packer.gather()]
        write_pack(Path(name), output)
    return warnings


def _edits(results: Results, folder: Path) -> Iterator[str]:
    cells = sorted(results.cells_that_are("edited"))
    edited = [f"the rows of {' '.join(cell)} in {PROBLEMS}" for cell in cells]
    for receipt in folder.glob("work/tables@*/receipt.json"):
        for name, digest in read_json(receipt, MADE_AGAIN).get("files", {}).items():
            path = Path(os.path.normpath(receipt.parent / name))
            if path.name != PROBLEMS and not (path.is_file() and file_digest(path) == digest):
                edited.append(os.path.relpath(path, folder))
    if edited:
        yield (
            "These were edited after the workflow wrote them, and are packed as they are: "
            f"{', '.join(edited)}. Running the workflow again restores them."
        )


class _Packer:
    def __init__(self, results: Results, source: Path, target: Path) -> None:
        self._results, self._source, self._target = results, source, target
        self._confidential = confidential_datasets(results.description)
        self._scrubber = Scrubber(source)
        self._homely = 0

    def gather(self) -> Iterator[str]:
        source, target = self._source, self._target
        self._check_names()
        yield from self._transcripts()
        self._tables()
        references = [source / COPY] if (source / COPY).is_dir() else self._results.references
        for file in (file for reference in references for file in all_files(reference)):
            self._scrub(file, target / COPY / file.name)
        files = {file.relative_to(source): file for pattern in SCRUBBED for file in source.glob(pattern)}
        if stopping := self._results.description.stopping:
            write_stopping(target / STOPPING, stopping)
            files[Path(STOPPING)] = target / STOPPING
        drawn = {file.relative_to(source): file for file in report_files(source)}
        files |= {name: file for name, file in drawn.items() if name.parts[0] == "tables"}
        for name, file in files.items():
            self._scrub(file, target / name)
        if self._description() and (source / REPORT[0]).exists():
            # The report quotes study.json in several escapes, so it is written again from what is left.
            from hrbench.report.writing import write_report

            write_report(target)
            for name, file in (files | {Path(name): target / name for name in REPORT}).items():
                self._scrub(file, target / name)
        for name in drawn.keys() - files.keys():
            (target / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(drawn[name], target / name)

    def _check_names(self) -> None:
        """Refuses ids that hold a path, a key or confidential text. Checksums forbid changing them."""
        rows, table = self._results.problems, self._source / PROBLEMS
        for kind in CELL:
            for name in rows[kind].unique():
                if self._scrubber.text(name) != name:
                    raise InputError(
                        f"{table}: the {kind} {name} is named by a path or a key, which a pack may not hold. "
                        f"Give it another id, as with `hrbench import --{kind} NAME`."
                    )
        hidden = rows[rows["dataset"].isin(self._confidential)]
        for column, remedy in (
            ("problem_id", "its manifest another `columns.id`"),
            ("decision", "those short names"),
        ):
            if any(len(text.split()) > WORDS_IN_AN_ID for text in hidden.get(column, ())):
                raise InputError(
                    f"{table}: {column}: it may quote a confidential dataset, since it has more than "
                    f"{WORDS_IN_AN_ID} words. Give {remedy}, and run the study again."
                )

    def _transcripts(self) -> Iterator[str]:
        """Writes the answers sorted by problem, since a run's own order depends on its timing."""
        results, lacking = self._results, 0
        for dataset, own in results.problems.groupby("dataset"):
            ids, hidden = set(own["problem_id"]), dataset in self._confidential
            if hidden:
                yield f"{dataset} is confidential, so its questions and replies are left out."
            else:
                problems = (problem for problem in results.asked(str(dataset)) if problem.id in ids)
                lines = (orjson.dumps(problem, option=orjson.OPT_APPEND_NEWLINE) for problem in problems)
                self._write(problems_file(self._target, str(dataset)), lines)
            for run in own[RUN].drop_duplicates().itertuples(False, None):
                found = sorted(results.transcripts(run), key=lambda each: each.problem_id)
                lines = ((each.without_text() if hidden else each).line() for each in found)
                self._write(run_file(self._target, run), lines)
                lacking += not (found and found[0].calls)
        if self._homely:
            yield f"Your home folder is named in {self._homely:,} of the questions and replies, and stays."
        if lacking:
            remedy = " Running the study again adds them." if self._results.description.study else ""
            yield f"The calls of {lacking:,} of the runs are not recorded, so --regrade checks less.{remedy}"

    def _write(self, path: Path, lines: Iterator[bytes]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with in_pack(path).open("w", encoding="utf-8") as file:
            for line in map(bytes.decode, lines):
                self._homely += self._scrubber.names_home(line)
                file.write(self._scrubber.reply(line))

    def _tables(self) -> None:
        for name, scrub in ((PROBLEMS, self._scrubber.reply), (FAILURES, self._scrubber.text)):
            if not (path := self._source / name).exists():
                continue
            table = read_sheet(path, ["dataset"])
            # A table from elsewhere may spell a dataset's name in its own way.
            datasets = self._results.problems["dataset"] if name == PROBLEMS else table["dataset"]
            hidden, kept = datasets.isin(self._confidential), table.copy()
            for column in (
                column for column in table if holds(str(column)) is Holds.TEXT and column != "refused"
            ):
                quotes = hidden & may_quote(table[column])
                kept[column] = table[column].map(scrub).mask(quotes, WITHHELD if column == "cause" else "")
            if kept.equals(table):
                shutil.copyfile(path, self._target / name)
            else:
                write_sheet(kept, self._target / name)

    def _description(self) -> bool:
        """Writes the scrubbed `study.json`, and returns True if anything was removed from it."""
        if not (self._source / FILE_NAME).exists():
            return False
        fields = read_json(self._source / FILE_NAME, MADE_AGAIN)
        fields["reference"] = fields["reference"] and Path(fields["reference"]).name
        scrubbed = self._scrubber.description(fields, self._confidential)
        write_json(self._target / FILE_NAME, scrubbed)
        return json.dumps(scrubbed) != json.dumps(fields)

    def _scrub(self, file: Path, to: Path) -> None:
        text = file.read_bytes().decode(errors="surrogateescape").replace(f"{self._target}/", "")
        to.parent.mkdir(parents=True, exist_ok=True)
        to.write_bytes(self._scrubber.text(text).encode(errors="surrogateescape"))
