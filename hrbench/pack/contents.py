"""Chooses and prepares what a pack holds of a results folder."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from hrbench.base.csv_tables import read_sheet, write_sheet
from hrbench.base.digests import file_digest
from hrbench.base.files import MADE_AGAIN, read_json, reading, write_json, write_text
from hrbench.errors import WITHHELD, InputError
from hrbench.pack.privacy import Scrubber
from hrbench.results.columns import Holds, holds, is_ours
from hrbench.results.known_datasets import confidential_datasets, may_quote
from hrbench.results.migrations import OLD_FILES
from hrbench.results.opening import Results, open_results
from hrbench.results.pack_file import is_pack, write_pack
from hrbench.results.problems import CELL, FAILURES, PROBLEMS, RUN
from hrbench.results.references import COPY, all_files
from hrbench.results.report_files import report_files
from hrbench.results.runs import RUNS
from hrbench.results.stopping import STOPPING, write_stopping
from hrbench.results.study_json import FILE_NAME
from hrbench.results.transcripts import TRANSCRIPTS, Transcript, in_pack, json_line, problems_file, run_file
from hrbench.results.used_code import used_code
from hrbench.results.writing import SOURCE_COPIES, STRATEGIES

REPORT = ("report.html", "verdicts.md", "verdicts.json")
COPIED = (RUNS, *REPORT)
REWRITTEN = (PROBLEMS, FAILURES, FILE_NAME, SOURCE_COPIES, f"{TRANSCRIPTS}/*/*.jsonl*")
SCRUBBED = (*COPIED, STOPPING, f"{COPY}/*", "tables/*", SOURCE_COPIES)
WORDS_IN_AN_ID = 4
"""The most words in a confidential problem's id or decision. A longer one may be a quotation."""


def pack(folder: Path, output: Path, *, questions: bool = True) -> tuple[list[str], list[str]]:
    """Writes a pack of the folder, and returns warnings for its author and the source files that went in."""
    if output.is_dir() or not is_pack(output):
        raise InputError(f"{output}: a pack is a file whose name ends in .zip.")
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder. Name a results folder, which has a {PROBLEMS}.")
    _refuse_links(folder)
    results = open_results(folder)
    if not (folder / PROBLEMS).exists():
        raise InputError(f"{folder}: has no {PROBLEMS}. {MADE_AGAIN}")
    with tempfile.TemporaryDirectory(prefix="hrbench-") as name:
        packer = _Packer(results, folder, Path(name), questions=questions)
        warnings = [*_edits(results, folder), *packer.gather()]
        if results.edition and results.edition != file_digest(folder / FILE_NAME):
            raise InputError(f"{folder}: got new results while it was being packed. Pack it again.")
        write_pack(Path(name), output)
        return warnings, sorted(str(file.relative_to(name)) for file in Path(name).glob(SOURCE_COPIES))


def _refuse_links(folder: Path) -> None:
    """Refuses a link on the way to any file that is packed, since it may lead to any file of the author's."""
    old = () if (folder / TRANSCRIPTS).exists() else OLD_FILES
    files = [file for pattern in (*COPIED, *REWRITTEN, *old) for file in folder.glob(pattern)]
    reference = all_files(folder / COPY) if (folder / COPY).is_dir() else []
    for file in [*files, *report_files(folder), *reference]:
        for link in [file, *file.parents][: len(file.relative_to(folder).parts)]:
            if link.is_symlink():
                raise InputError(
                    f"{link}: is a link to {link.readlink()}, and a pack follows none. Remove it, or put a "
                    "copy in its place."
                )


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
    def __init__(self, results: Results, source: Path, target: Path, *, questions: bool) -> None:
        self._results, self._source, self._target = results, source, target
        self._confidential = confidential_datasets(results.description)
        self._scrubber = Scrubber(source)
        self._unasked = self._confidential if questions else set(results.description.datasets)
        """The datasets whose questions are left out."""
        self._homely = 0

    def gather(self) -> Iterator[str]:
        source, target = self._source, self._target
        self._check_names()
        yield from self._transcripts()
        self._tables()
        self._strategies()
        references = [source / COPY] if (source / COPY).is_dir() else self._results.references
        for file in (file for reference in references for file in all_files(reference)):
            _copy(file, target / COPY / file.name)
        for file in filter(Path.exists, (source / name for name in COPIED)):
            _copy(file, target / file.name)
        if stopping := self._results.description.stopping:
            write_stopping(target / STOPPING, stopping)
        has_report = any((source / name).exists() for name in REPORT)
        if (self._description() or self._unasked - self._confidential) and has_report:
            # The report quotes study.json and questions in several escapes, so it is written again.
            from hrbench.report.writing import write_report

            write_report(target)
        for file in report_files(source):
            _copy(file, target / file.relative_to(source))
        for file in [file for pattern in SCRUBBED for file in target.glob(pattern)]:
            text = file.read_bytes().decode(errors="surrogateescape").replace(f"{target}/", "")
            file.write_bytes(self._scrubber.text(text).encode(errors="surrogateescape"))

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
        hidden = rows[rows["dataset"].isin(self._unasked)]
        for column, remedy in (
            ("problem_id", "its manifest another `columns.id`"),
            ("decision", "those short names"),
        ):
            if any(len(text.split()) > WORDS_IN_AN_ID for text in hidden.get(column, ())):
                raise InputError(
                    f"{table}: {column}: it may quote a confidential dataset or a question that is left out, "
                    f"since it has more than {WORDS_IN_AN_ID} words. Give {remedy}, and run the study again."
                )

    def _transcripts(self) -> Iterator[str]:
        """Writes the answers sorted by problem, since a run's own order depends on its timing."""
        results, lacking, quoting = self._results, 0, 0
        for dataset, own in results.problems.groupby("dataset"):
            is_hidden, is_unasked = dataset in self._confidential, dataset in self._unasked
            ids, asked = set(own["problem_id"]), () if is_hidden else results.asked(str(dataset))
            problems = [each for each in asked if each.id in ids]
            texts = {each.id: each.text for each in problems if each.text and is_unasked}
            if any(text in id for id, text in texts.items()):
                raise InputError(f"{dataset}: an id holds its question. Give it another `columns.id`.")
            if is_hidden:
                yield f"{dataset} is confidential, so its questions and replies are left out."
            else:
                kept = (each.without_question() if is_unasked else each for each in problems)
                self._write(problems_file(self._target, str(dataset)), map(json_line, kept))
            for run in own[RUN].drop_duplicates().itertuples(False, None):
                found = sorted(results.transcripts(run), key=lambda each: each.problem_id)
                if is_unasked:
                    found = [each.without_text() if is_hidden else each.without_question() for each in found]
                self._write(run_file(self._target, run), map(Transcript.line, found))
                lacking += not (found and found[0].calls)
                quoting += sum(texts[id] in each.text for each in found if (id := each.problem_id) in texts)
        if quoting:
            yield f"{quoting:,} of the replies repeat their question word for word, and stay as graded."
        if self._homely:
            yield f"Your home folder is named in {self._homely:,} of the questions and replies, and stays."
        if lacking:
            remedy = " Running the study again adds them." if self._results.description.study else ""
            yield f"The calls of {lacking:,} of the runs are not recorded, so --regrade checks less.{remedy}"

    def _write(self, path: Path, lines: Iterator[bytes]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with in_pack(path).open("w", encoding="utf-8") as file:
            for line in map(bytes.decode, lines):
                self._homely += f"{Path.home()}/" in line
                file.write(self._scrubber.reply(line))

    def _tables(self) -> None:
        for name, scrub in ((PROBLEMS, self._scrubber.reply), (FAILURES, self._scrubber.text)):
            if not (path := self._source / name).exists():
                continue
            table = read_sheet(path, ["dataset"])
            # A table from elsewhere may spell a dataset's name in its own way.
            datasets = (self._results.problems if name == PROBLEMS else table)["dataset"].reindex(table.index)
            kept = table.copy()
            for column in [each for each in table if holds(str(each)) is Holds.TEXT and each != "refused"]:
                # What was read from a reply stays with the reply. Any other cell may hold the question.
                hidden = datasets.isin(self._confidential if column == "extracted" else self._unasked)
                # A dataset's own column goes whole, since a part of it would group problems wrongly.
                if name != PROBLEMS or is_ours(str(column)):
                    hidden &= may_quote(table[column])
                kept[column] = table[column].map(scrub).mask(hidden, WITHHELD if column == "cause" else "")
            if kept.equals(table):
                shutil.copyfile(path, self._target / name)
            else:
                write_sheet(kept, self._target / name)

    def _strategies(self) -> None:
        """Cuts the source files down again, since earlier versions copied them whole."""
        models = (self._results.description.settings or {}).get("methods", {})
        files = {file.name: file.read_bytes() for file in self._source.glob(SOURCE_COPIES)}
        with reading(self._source / FILE_NAME, MADE_AGAIN):
            codes = {method["code"] for methods in models.values() for method in methods.values()}
            for name, text in used_code(codes, files).items():
                write_text(self._target / STRATEGIES / name, text)

    def _description(self) -> bool:
        """Writes the scrubbed `study.json`, and returns True if anything was removed from it."""
        if not (self._source / FILE_NAME).exists():
            return False
        fields = read_json(self._source / FILE_NAME, MADE_AGAIN)
        fields["reference"] = fields["reference"] and Path(fields["reference"]).name
        scrubbed = self._scrubber.description(fields, self._confidential, self._unasked)
        write_json(self._target / FILE_NAME, scrubbed)
        return json.dumps(scrubbed) != json.dumps(fields)


def _copy(file: Path, to: Path) -> None:
    to.parent.mkdir(exist_ok=True)
    shutil.copyfile(file, to)
