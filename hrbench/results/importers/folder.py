"""Adds evaluations to a results folder, which may hold earlier imports."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from hrbench.base.csv_tables import read_sheet
from hrbench.base.paths import PLAN_FILE
from hrbench.base.problem import Problem
from hrbench.errors import WITHHELD, InputError
from hrbench.graders.markers import split_response
from hrbench.results.importers import authors
from hrbench.results.importers.datasets import UNMATCHED, Datasets
from hrbench.results.importers.evaluations import identity_of
from hrbench.results.importers.log import Log, LogSample, differing, writable
from hrbench.results.known_datasets import dataset_size, may_quote
from hrbench.results.opening import open_results
from hrbench.results.pack_file import is_pack
from hrbench.results.problems import CELL, FAILURE_COLUMNS, FAILURES, PROBLEMS, RUN, among, check_problems
from hrbench.results.study_json import FILE_NAME, DatasetInfo, ResultsDescription, RunInfo, read_description
from hrbench.results.transcripts import (
    RunKey,
    Transcript,
    TranscriptWriter,
    problems_file,
    run_file,
    write_asked,
)
from hrbench.results.writing import Contents, write_results


def check_output(folder: Path) -> None:
    if is_pack(folder):
        raise InputError(f"{folder}: is a pack, or is named like one. Choose a folder as --output.")
    if (folder / PLAN_FILE).exists() or ((folder / FILE_NAME).exists() and read_description(folder).study):
        raise InputError(f"{folder}: holds a study's own results. Choose another --output.")


def add_evaluations(folder: Path, evaluations: Sequence[Log], datasets: Datasets) -> list[list[str]]:
    """Adds evaluations to the folder, and returns notes for each on the runs that it replaces or repeats."""
    notes: list[list[str]] = []

    def compose(draft: Path) -> Contents:
        imports = _Imports(folder, datasets)
        notes.extend(list(imports.add(each)) for each in evaluations)
        return imports.contents(draft)

    write_results(folder, compose)
    return notes


class _Imports:
    def __init__(self, folder: Path, datasets: Datasets) -> None:
        check_output(folder)
        self._folder, self._known = folder, datasets
        source = folder if (folder / PROBLEMS).exists() else pd.DataFrame()
        self._earlier = earlier = open_results(source).stored
        self._datasets = dict(earlier.description.datasets) if earlier.edition else {}
        self._runs = {run.key: run for run in earlier.description.runs}
        self._domains: dict[str, str] = {}
        self._added: dict[RunKey, list[LogSample]] = {}

    def add(self, log: Log) -> Iterator[str]:
        cell = log.cell
        # A table without a description is taken for the authors' results, which are all that 0.1 imported.
        replaced = [
            key
            for key, run in self._runs.items()
            if run.cell == cell and key not in self._added
            if run.provenance.get("evaluation", identity_of([authors.TOOL])) == log.identity
        ]
        if replaced:
            yield "It takes the place of an earlier import."
        self._runs = {key: run for key, run in self._runs.items() if key not in replaced}
        taken = {key[3]: run.provenance.get("settings") for key, run in self._runs.items() if key[:3] == cell}
        if names := differing([*taken.values(), log.settings]):
            raise InputError(
                f"{log.path}: differs in {', '.join(names)} from another log of {' '.join(cell)}, so it "
                "is no repeat of it. Give each a --method of its own. Nothing was imported."
            )
        if taken and log.tool != authors.TOOL:
            yield (
                "Another log has the same model, method and dataset, so this one counts as a repeat of it. "
                "If it was made in another way, import each into a new folder with a --method of its own."
            )
        free = (repeat for repeat in itertools.count() if repeat not in taken)
        our_size = dataset_size(self._known.specs.get(cell.dataset))
        for epoch, repeat in enumerate(itertools.islice(free, log.epochs)):
            self._added[*cell, repeat] = samples = [each for each in log.samples if each.epoch == epoch]
            self._runs[*cell, repeat] = _run_info(log, samples, repeat, our_size)
        # A dataset stays confidential once any of its logs was.
        info = self._dataset(id := cell.dataset)
        self._domains[id] = info.domain or log.domain
        hidden = info.confidential or log.confidential
        self._datasets[id] = replace(info, size=info.size or log.size, confidential=hidden)

    def contents(self, draft: Path) -> Contents:
        folder, earlier, runs = self._folder, self._earlier, self._runs.values()
        datasets = {run.dataset: self._dataset(run.dataset) for run in runs}
        confidential = [id for id, info in datasets.items() if info.confidential]
        answers = [((*key, each.id), each) for key, own in self._added.items() for each in own]
        names = [*RUN, "problem_id"]
        rows = [{**dict(zip(names, key, strict=True)), **each.row} for key, each in answers if each.row]
        problems = self._joined(earlier.problems, check_problems(pd.DataFrame(rows)))
        failed = [[*key, each.error, False] for key, each in answers if not each.row]
        failures = pd.DataFrame(failed, columns=FAILURE_COLUMNS)
        if earlier.edition and (folder / FAILURES).exists():
            before = read_sheet(folder / FAILURES, FAILURE_COLUMNS)
            failures = self._joined(before.assign(repeat=pd.to_numeric(before["repeat"], "coerce")), failures)
        failures.loc[failures["dataset"].isin(confidential), "cause"] = WITHHELD
        if "extracted" in problems:
            hidden = problems["dataset"].isin(confidential)
            problems.loc[hidden & may_quote(problems["extracted"]), "extracted"] = ""
        shown = [run for run in runs if run.dataset not in confidential]
        for id in {run.dataset for run in shown if run.key in self._added}:
            added = {key: own for key, own in self._added.items() if key[2] == id}
            _write_transcripts(draft, earlier.asked(id), id, self._domains[id], added)
        renewed = {key[:3] for key in self._added} - {run.cell for run in runs if run.key not in self._added}
        kept = [
            file for run in shown for file in (run_file(folder, run.key), problems_file(folder, run.dataset))
        ]
        description = ResultsDescription.without_study("Imported results", runs, datasets)
        edited = earlier.cells_that_are("edited") - renewed
        return Contents(description, check_problems(problems), failures, kept=kept, edited=edited)

    def _joined(self, earlier: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
        """Leaves out the earlier rows of the runs that were replaced."""
        touched, staying = {key[:3] for key in self._added}, self._runs.keys() - self._added.keys()
        kept = earlier[among(earlier, RUN, staying) | ~among(earlier, CELL, touched)]
        return pd.concat([part for part in (kept, new) if len(part)] or [new], ignore_index=True)

    def _dataset(self, id: str) -> DatasetInfo:
        if id in self._datasets:
            return self._datasets[id]
        if spec := self._known.specs.get(id):
            return DatasetInfo(spec.name, spec.domain, spec.rows, spec.confidential)
        return DatasetInfo(id, "", None, self._known.sounds_confidential(id))


def _write_transcripts(
    folder: Path,
    earlier: Iterable[Problem],
    dataset: str,
    domain: str,
    runs: Mapping[RunKey, list[LogSample]],
) -> None:
    asked = {problem.id: problem for problem in earlier}
    with TranscriptWriter(folder, runs) as writer:
        for key, samples in runs.items():
            for id, sample in ((each.id, each) for each in samples if each.row and each.reply is not None):
                prompt, gold, reply = map(writable, (sample.prompt, sample.gold, sample.reply or ""))
                first = asked.setdefault(id, Problem(id, prompt, domain if gold else "", gold))
                answer = split_response(reply, cut_off=(cut_off := bool(sample.cut_off))).answer
                own = (None, None) if (first.text, first.gold) == (prompt, gold) else (prompt, gold)
                writer.add(Transcript(*key, id, sample.decision, cut_off, reply, answer, (), *own))
    write_asked(folder, dataset, asked.values())


def _run_info(log: Log, samples: Sequence[LogSample], repeat: int, our_size: int | None) -> RunInfo:
    flags, unmatched = [*log.flags], any(each.id.startswith(UNMATCHED) for each in log.samples)
    if log.problems and log.size and log.problems < log.size:
        flags.append(f"was limited to {log.problems:,} of {log.size:,} problems")
    return RunInfo(
        *log.cell,
        repeat,
        basis=None,
        problems=log.problems,
        flag=" ".join(f"The log of {' '.join(log.cell)} {each}." for each in flags) or None,
        chosen=log.chosen,
        from_larger=bool(unmatched and our_size and (log.size or log.problems or 0) > our_size),
        shuffled=log.shuffled,
        failed_problems=tuple(each.id for each in samples if not each.row),
        provenance={
            "evaluation": log.identity,
            "tool": log.tool,
            "logs": [path.resolve().name for path in (log.path, *log.further_paths)],
            "scorer": log.scorer,
            "max_tokens": log.max_tokens,
            "temperature": 0 if log.greedy else None,
            "settings": log.settings,
            "incomplete": "; ".join(log.faults) or None,
        },
    )
