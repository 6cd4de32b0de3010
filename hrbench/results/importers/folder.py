"""Adds evaluations to a results folder, which may hold earlier imports."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import pandas as pd

from hrbench.base.csv_tables import read_sheet, write_sheet
from hrbench.base.problem import Domain, Problem
from hrbench.errors import WITHHELD, InputError
from hrbench.graders.markers import split_response
from hrbench.results.importers import authors
from hrbench.results.importers.datasets import Datasets
from hrbench.results.importers.evaluations import Answer, Evaluation, identity_of
from hrbench.results.importers.log import writable
from hrbench.results.known_datasets import may_quote
from hrbench.results.opening import empty_description
from hrbench.results.pack_file import is_pack
from hrbench.results.problems import (
    FAILURE_COLUMNS,
    FAILURES,
    PROBLEMS,
    RUN,
    check_problems,
    read_problems_table,
    write_problems_table,
)
from hrbench.results.runs import summarise, write_runs_table
from hrbench.results.study_json import (
    FILE_NAME,
    DatasetInfo,
    MethodInfo,
    ModelInfo,
    RunInfo,
    read_description,
    write_description,
)
from hrbench.results.transcripts import (
    RunKey,
    Transcript,
    TranscriptWriter,
    problems_file,
    read_asked,
    run_file,
    write_asked,
)


class ImportFolder:
    """It is changed on disk only by `write`."""

    def __init__(self, path: Path, datasets: Datasets) -> None:
        self._path, self._known = path, datasets
        if is_pack(path):
            raise InputError(f"{path}: is a pack, or is named like one. Choose a folder as --output.")
        described = read_description(path) if (path / FILE_NAME).exists() else None
        if described and not described.imported:
            raise InputError(f"{path}: holds a study's own results. Choose another --output.")
        self._problems, self._failures = check_problems(pd.DataFrame()), pd.DataFrame(columns=FAILURE_COLUMNS)
        if (path / PROBLEMS).exists():
            self._problems = read_problems_table(path / PROBLEMS)
        if described and (path / FAILURES).exists():
            self._failures = read_sheet(path / FAILURES, FAILURE_COLUMNS).astype({"repeat": int})
        self._datasets = dict(described.datasets) if described else {}
        self._runs = {(*run.cell, run.repeat): run for run in described.runs} if described else {}
        # Version 0.1 wrote no study.json, and read only the authors' folders.
        for model, method, dataset, repeat in self._problems[RUN].drop_duplicates().to_numpy().tolist():
            provenance = {"evaluation": identity_of([authors.TOOL])}
            run = RunInfo(model, method, dataset, repeat, None, None, provenance=provenance)
            self._runs.setdefault((*run.cell, repeat), run)
        self._added: dict[RunKey, list[Answer]] = {}
        self._replaced: list[RunKey] = []

    def add(self, evaluation: Evaluation) -> Iterator[str]:
        """Gives what the user should know of its place among the other runs."""
        cell = evaluation.cell
        replaced = [
            key
            for key, run in self._runs.items()
            if (run.cell, run.provenance.get("evaluation")) == (cell, evaluation.identity)
            and key not in self._added
        ]
        if replaced:
            self._replaced += replaced
            yield "It takes the place of an earlier import."
        self._runs = {key: run for key, run in self._runs.items() if key not in replaced}
        taken = {run.repeat for run in self._runs.values() if run.cell == cell}
        if taken and evaluation.logs[0].tool != authors.TOOL:
            yield (
                "Another log has the same model, method and dataset, so this one counts as a repeat of it. "
                "If it was made in another way, import each into a new folder with a --method of its own."
            )
        free = (repeat for repeat in itertools.count() if repeat not in taken)
        repeats = list(itertools.islice(free, evaluation.epochs))
        self._describe_dataset(evaluation)
        rows, failures = [], []
        for answer in evaluation.answers:
            key = (*cell, repeats[answer.sample.epoch], answer.problem_id)
            if answer.row:
                rows.append({**dict(zip([*RUN, "problem_id"], key, strict=True)), **answer.row})
            else:
                failures.append([*key, answer.cause, False])
        for epoch, repeat in enumerate(repeats):
            self._runs[*cell, repeat] = _run_info(evaluation, epoch, repeat)
            self._added[*cell, repeat] = [each for each in evaluation.answers if each.sample.epoch == epoch]
        self._problems = _extended(self._problems, replaced, check_problems(pd.DataFrame(rows)))
        self._failures = _extended(self._failures, replaced, pd.DataFrame(failures, columns=FAILURE_COLUMNS))

    def write(self) -> None:
        runs, problems = tuple(self._runs.values()), self._problems
        datasets = {id: self._dataset(id) for id in dict.fromkeys(run.dataset for run in runs)}
        confidential = [id for id, info in datasets.items() if info.confidential]
        self._failures.loc[self._failures["dataset"].isin(confidential), "cause"] = WITHHELD
        if "extracted" in problems:
            hidden = problems["dataset"].isin(confidential)
            problems.loc[hidden & may_quote(problems["extracted"]), "extracted"] = ""
        description = replace(
            empty_description("Imported results"),
            runs=runs,
            models={run.model: ModelInfo(run.model) for run in runs},
            methods={run.method: MethodInfo(run.method, "", "") for run in runs},
            datasets=datasets,
        )
        write_problems_table(problems, self._path / PROBLEMS)
        write_sheet(self._failures, self._path / FAILURES)
        write_runs_table(summarise(check_problems(problems), self._failures), self._path / "runs.csv")
        write_description(self._path, description)
        for key in [*self._replaced, *(key for key in self._runs if key[2] in confidential)]:
            run_file(self._path, key).unlink(missing_ok=True)
        for id, info in datasets.items():
            if info.confidential:
                problems_file(self._path, id).unlink(missing_ok=True)
            elif added := {key: answers for key, answers in self._added.items() if key[2] == id}:
                _write_transcripts(self._path, id, info, added)

    def _describe_dataset(self, evaluation: Evaluation) -> None:
        """It stays confidential once any of its logs was."""
        info = self._dataset(id := evaluation.cell[2])
        hidden = info.confidential or evaluation.confidential
        self._datasets[id] = replace(info, size=info.size or evaluation.total("size"), confidential=hidden)

    def _dataset(self, id: str) -> DatasetInfo:
        if id in self._datasets:
            return self._datasets[id]
        if spec := self._known.specs.get(id):
            return DatasetInfo(spec.name, spec.domain, spec.rows, spec.confidential)
        return DatasetInfo(id, "", None, self._known.sounds_confidential(id))


def _write_transcripts(
    folder: Path, dataset: str, info: DatasetInfo, runs: Mapping[RunKey, list[Answer]]
) -> None:
    asked = {problem.id: problem for problem in read_asked(folder, dataset)}
    with TranscriptWriter(folder, runs) as writer:
        for key, answers in runs.items():
            for id, sample in ((answer.problem_id, answer.sample) for answer in answers if answer.row):
                prompt, gold, reply = map(writable, (sample.prompt, sample.gold, sample.reply))
                first = asked.setdefault(id, Problem(id, prompt, cast(Domain, info.domain), gold))
                answer = split_response(reply, cut_off=(cut_off := bool(sample.cut_off))).answer
                own = (None, None) if (first.text, first.gold) == (prompt, gold) else (prompt, gold)
                writer.add(Transcript(*key, id, sample.decision, cut_off, reply, answer, (), *own))
    write_asked(folder, dataset, asked.values())


def _run_info(evaluation: Evaluation, epoch: int, repeat: int) -> RunInfo:
    first, problems, size = evaluation.logs[0], evaluation.total("problems"), evaluation.total("size")
    flag = None
    if problems and size and problems < size:
        flag = f"The log of {' '.join(evaluation.cell)} was limited to {problems:,} of {size:,} problems."
    return RunInfo(
        *evaluation.cell,
        repeat,
        basis=None,
        problems=problems,
        flag=flag,
        failed_problems=tuple(each.problem_id for each in evaluation.failures if each.sample.epoch == epoch),
        provenance={
            "evaluation": evaluation.identity,
            "tool": first.tool,
            "logs": [log.path.resolve().name for log in evaluation.logs],
            "scorer": evaluation.choice.scorer,
            "max_tokens": max(log.max_tokens or 0 for log in evaluation.logs) or None,
            "incomplete": "; ".join(evaluation.faults) or None,
        },
    )


def _extended(table: pd.DataFrame, replaced: Sequence[RunKey], new: pd.DataFrame) -> pd.DataFrame:
    kept = table[~pd.MultiIndex.from_frame(table[RUN]).isin(replaced)] if replaced else table
    return pd.concat([part for part in (kept, new) if len(part)] or [new], ignore_index=True)
