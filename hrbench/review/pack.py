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
from hrbench.errors import InputError
from hrbench.results.opening import Results, open_results
from hrbench.results.pack_file import is_pack, write_pack
from hrbench.results.problems import PROBLEMS, RUN
from hrbench.results.stopping import STOPPING
from hrbench.results.study_json import FILE_NAME
from hrbench.results.transcripts import in_pack, problems_file, read_asked, read_transcripts, run_file
from hrbench.review.privacy import WITHHELD, Scrubber
from hrbench.review.show import confidential_datasets
from hrbench.verify.reference.folder import all_files
from hrbench.verify.reference.namesakes import COPY, choose_reference

FAILURES = "failures.csv"
REPORT = ("report.html", "verdicts.md", "verdicts.json")
SCRUBBED = ("runs.csv", STOPPING, *REPORT, "tables/[!.]*", "strategies/[!.]*.py")
FIGURES = "figures/[!.]*"
WORDS_IN_AN_ID = 4
"""With more, a problem's id may be its question."""


def pack(folder: Path, output: Path) -> list[str]:
    """Gives what the author should know about the pack."""
    if not is_pack(output):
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
    edited = [f"the rows of {' '.join(cell)} in {PROBLEMS}" for cell in sorted(results.unusable)]
    for receipt in folder.glob("work/tables@*/receipt.json"):
        for name, digest in read_json(receipt, MADE_AGAIN)["files"].items():
            path = Path(os.path.normpath(receipt.parent / name))
            if path.name != PROBLEMS and not (path.is_file() and file_digest(path) == digest):
                edited.append(os.path.relpath(path, folder))
    if edited:
        yield (
            f"These were edited after the workflow wrote them, and are packed as they are: {', '.join(edited)}. "
            "Running the workflow again restores them."
        )


class _Packer:
    def __init__(self, results: Results, source: Path, target: Path) -> None:
        self._results, self._source, self._target = results, source, target
        self._confidential = confidential_datasets(results)
        self._scrubber = Scrubber(source)

    def gather(self) -> Iterator[str]:
        source, target = self._source, self._target
        yield from self._transcripts()
        self._tables()
        reference = source / COPY if (source / COPY).is_dir() else choose_reference(self._results)[0]
        for file in all_files(reference) if reference else ():
            self._scrub(file, target / COPY / file.name)
        files = {file.relative_to(source): file for pattern in SCRUBBED for file in source.glob(pattern)}
        if Path(STOPPING) in files:
            self._scrub(source / STOPPING, target / STOPPING)
        if self._description() and (source / REPORT[0]).exists():
            # The report quotes study.json in several escapes, so it is written again from what is left of that.
            from hrbench.report.writing import write_report

            write_report(target)
            files |= {Path(name): target / name for name in REPORT}
        for name, file in files.items():
            self._scrub(file, target / name)
        for file in source.glob(FIGURES):
            (target / "figures").mkdir(exist_ok=True)
            shutil.copyfile(file, target / "figures" / file.name)

    def _transcripts(self) -> Iterator[str]:
        """In the order of the problems' ids, since a run's own order is that in which its answers ended."""
        rows, source, lacking = self._results.problems, self._source, 0
        for dataset, own in rows.groupby("dataset"):
            ids, hidden = set(own["problem_id"]), dataset in self._confidential
            if hidden and any(len(id.split()) > WORDS_IN_AN_ID for id in ids):
                raise InputError(
                    f"{source / PROBLEMS}: the ids of the confidential dataset {dataset} look like its questions. "
                    "Give its manifest another `columns.id`, or none, and run the study again."
                )
            if hidden:
                yield f"{dataset} is confidential, so its questions and replies are left out."
            else:
                problems = (problem for problem in read_asked(source, str(dataset)) if problem.id in ids)
                lines = (orjson.dumps(problem, option=orjson.OPT_APPEND_NEWLINE) for problem in problems)
                self._write(problems_file(self._target, str(dataset)), lines)
            for run in own[RUN].drop_duplicates().itertuples(False, None):
                found = sorted(read_transcripts(source, run), key=lambda each: each.problem_id)
                lines = ((each.without_text() if hidden else each).line() for each in found)
                self._write(run_file(self._target, run), lines)
                lacking += not (found and found[0].calls)
        if lacking:
            remedy = " Running the study again adds them." if self._results.description.study else ""
            yield f"{lacking:,} runs have no transcripts of their calls, so --regrade can check less.{remedy}"

    def _write(self, path: Path, lines: Iterator[bytes]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with in_pack(path).open("w", encoding="utf-8") as file:
            file.writelines(self._scrubber.reply(line.decode()) for line in lines)

    def _tables(self) -> None:
        # Anything longer than an option's letter could quote the problem.
        for name, column, longest, stand_in in ((PROBLEMS, "extracted", 1, ""), (FAILURES, "cause", 0, WITHHELD)):
            if not (path := self._source / name).exists():
                continue
            table = read_sheet(path, ["dataset"])
            cells = table.get(column, table["dataset"].str[:0])
            hidden = table["dataset"].isin(self._confidential) & (cells.str.len() > longest)
            scrub = self._scrubber.reply if name == PROBLEMS else self._scrubber.text
            if (kept := cells.map(scrub).mask(hidden, stand_in)).equals(cells):
                shutil.copyfile(path, self._target / name)
            else:
                write_sheet(table.assign(**{column: kept}), self._target / name)

    def _description(self) -> bool:
        """Says whether anything was taken out of it."""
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
