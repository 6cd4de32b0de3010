"""Grades every reply of some results again, recounts their tokens, and lists the rows that disagree."""

import asyncio
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any, cast

import pandas as pd

from hrbench.base.concurrency import for_each
from hrbench.base.csv_tables import read_sheet
from hrbench.base.problem import Problem
from hrbench.data.spec import DatasetSpec
from hrbench.errors import HRBenchError
from hrbench.graders.grade import Grade, Output, Reason
from hrbench.graders.grader import Grader
from hrbench.graders.spec import GRADER_VERSION
from hrbench.results.opening import Results
from hrbench.results.problems import RUN
from hrbench.results.runs import summarise
from hrbench.results.transcripts import RunKey, Transcript, read_transcripts
from hrbench.review.own_data import Grounds, grounds_of
from hrbench.review.show import confidential_datasets

log = logging.getLogger(__name__)

ANSWERS_AT_ONCE = 128
CANNOT_PROVE = (
    "Grading again cannot prove which model wrote the replies, nor that a call cost the tokens that it states. "
    "Only a rerun can show that."
)
DISAGREES = "has rows that its own transcripts, or your copy of its dataset, do not bear out"

Row = Mapping[Any, Any]


class Cause(StrEnum):
    EDIT = "edit"
    DATASET = "dataset"
    EDIT_OR_GRADER = "edit or grader"
    GRADER = "grader"
    TIMING = "timing"


EXPLANATIONS = {
    Cause.EDIT: "Edited: no version of the workflow writes this",
    Cause.DATASET: "The problem is not as your copy of the dataset has it",
    Cause.EDIT_OR_GRADER: "Graded by another version of the grader, in a run that also fails its checksum",
    Cause.GRADER: "Graded by another version of the grader, as the results say; no sign of an edit",
    Cause.TIMING: "A time limit was reached on one machine and not on the other",
}
HARMLESS = (Cause.GRADER, Cause.TIMING)


@dataclass(frozen=True)
class Disagreement:
    model: str
    method: str
    dataset: str
    repeat: int
    problem_id: str | None
    """None for a run's row in `runs.csv`."""
    field: str
    recorded: Any
    found: Any
    cause: Cause

    def __str__(self) -> str:
        run = f"{self.model} {self.method} {self.dataset}" + f" repeat {self.repeat}" * bool(self.repeat)
        place = "runs.csv" if self.problem_id is None else f"problem {self.problem_id}"
        return f"{run}, {place}: {self.field}: recorded {self.recorded}, found {self.found}"


@dataclass(frozen=True)
class Regrading:
    rows: int
    graded: int
    recounted: int
    disagreements: Sequence[Disagreement]
    unchecked: Mapping[str, int]
    """What could not be checked and why, with the number of rows."""
    notes: Sequence[str]

    def fails(self, *, strict: bool = False) -> bool:
        harmful = any(each.cause not in HARMLESS for each in self.disagreements)
        return harmful or (strict and bool(self.disagreements or self.unchecked))

    def applied_to(self, results: Results) -> Results:
        """No verdict rests on a run that was found out."""
        cells = {(e.model, e.method, e.dataset) for e in self.disagreements if e.cause not in HARMLESS}
        return replace(results, unusable={**dict.fromkeys(cells, ("edited", DISAGREES)), **results.unusable})

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"unchecked": [{"reason": why, "rows": n} for why, n in self.unchecked.items()]}

    @property
    def headline(self) -> str:
        rows = {(e.model, e.method, e.dataset, e.repeat, e.problem_id) for e in self.disagreements}
        outcome = f"{len(rows):,} {'row disagrees' if len(rows) == 1 else 'rows disagree'}" if rows else "No row disagrees"
        return (
            f"Of {self.rows:,} answers, {self.graded:,} were graded again and {self.recounted:,} had their "
            f"tokens recounted. {outcome}."
        )

    def sections(self) -> Iterator[tuple[str, list[str]]]:
        for cause, explanation in EXPLANATIONS.items():
            if lines := [str(each) for each in self.disagreements if each.cause is cause]:
                yield explanation, lines
        if self.unchecked:
            yield "Not checked", [f"{rows:,} {'answer' if rows == 1 else 'answers'}: {why}" for why, rows in self.unchecked.items()]
        yield "Bear in mind", list(self.notes)


def regrade(results: Results, specs: Mapping[str, DatasetSpec] | None = None, workers: int = 1) -> Regrading:
    """`specs` are the reader's own datasets, where those are not in ./manifests or built in."""
    return asyncio.run(_Regrader(results).run(specs or {}, workers))


class _Regrader:
    def __init__(self, results: Results) -> None:
        self._results = results
        self._planned = {(*run.cell, run.repeat): run for run in results.description.runs}
        self._withheld = confidential_datasets(results) if results.pack else set()
        self._uncharged = (results.description.settings or {}).get("study", {}).get("uncharged", ())
        self._found: list[Disagreement] = []
        self._unchecked: Counter[str] = Counter()
        self._graded = self._recounted = 0

    async def run(self, specs: Mapping[str, DatasetSpec], workers: int) -> Regrading:
        table, notes = self._results.problems, []
        rows = table[[key in self._planned for key in table[RUN].itertuples(False, None)]] if len(table) else table
        for dataset, own in rows.groupby("dataset", sort=False):
            log.info("%s: grading %s answers again", dataset, f"{len(own):,}")
            grounds = grounds_of(self._results, str(dataset), specs)
            async with Grader(workers) as grader:
                for key, run in own.groupby(RUN, sort=False):
                    await self._run(cast(RunKey, (*key[:3], int(str(key[3])))), run, grounds, grader)
            notes += [*grounds.notes, *self._grader_note(str(dataset), grounds, own)]
        self._check_summary(rows)
        if self._uncharged:
            notes.append(f"The study leaves these calls out of its tokens: {', '.join(map(str, self._uncharged))}.")
        found = sorted(self._found, key=lambda e: (e.model, e.method, e.dataset, e.repeat, e.problem_id or "", e.field))
        unchecked = dict(sorted(self._unchecked.items()))
        return Regrading(len(rows), self._graded, self._recounted, found, unchecked, [*notes, CANNOT_PROVE])

    async def _run(self, run: RunKey, rows: pd.DataFrame, grounds: Grounds, grader: Grader) -> None:
        folder = self._results.folder
        transcripts = {each.problem_id: each for each in (read_transcripts(folder, run) if folder else ())}
        if not transcripts:
            self._unchecked["the grade and the tokens, since the results hold no replies of their run"] += len(rows)
            return
        for id in transcripts.keys() - {*rows["problem_id"], *self._planned[run].failed_problems}:
            self._found.append(Disagreement(*run, id, "row", "none", "a reply without one", Cause.EDIT))

        async def check(row: Row) -> None:
            id = row["problem_id"]
            if transcript := transcripts.get(id):
                faults = [*self._recount(row, transcript), *await self._grade(row, transcript, grounds, grader)]
            else:
                faults = [("reply", "a row", "no reply for it", Cause.EDIT)]
            self._found += [Disagreement(*run, id, *fault) for fault in faults]

        await for_each(rows.to_dict("records"), check, ANSWERS_AT_ONCE)

    def _recount(self, row: Row, transcript: Transcript) -> Iterator[tuple[str, Any, Any, Cause]]:
        found: dict[str, Any] = {"decision": transcript.decision.strip(), "cut_off": transcript.cut_off}
        if transcript.calls:
            self._recounted += 1
            tokens = transcript.tokens
            found["tokens"] = sum(count for purpose, count in tokens.items() if purpose not in self._uncharged)
            found |= {f"tokens_{purpose}": count for purpose, count in tokens.items()}
        else:
            self._unchecked["the tokens, since their calls were not recorded"] += 1
        for name, value in found.items():
            if name in row and (recorded := _plain(row[name])) != value:
                yield name, recorded, value, Cause.EDIT
        answer, text = transcript.answer, transcript.text
        if answer not in text and not all(line in text for line in answer.split("\n")):
            yield "reply", "an answer to grade", "a reply that does not have it", Cause.EDIT

    async def _grade(
        self, row: Row, transcript: Transcript, grounds: Grounds, grader: Grader
    ) -> list[tuple[str, Any, Any, Cause]]:
        dataset, id = row["dataset"], row["problem_id"]
        own, theirs = grounds.own.get(id), grounds.theirs.get(id)
        faults = list(_problem_faults(theirs, own, has_copy=bool(grounds.own)))
        if row.get("reason") and row["correct"] != (row["reason"] == Reason.CORRECT):
            faults.append(("reason", f"correct {row['correct']}", f"the reason '{row['reason']}'", Cause.EDIT))
        if not (problem := own or theirs):
            self._unchecked[f"the grade, since neither the results nor this machine have the problems of {dataset}"] += 1
            return faults
        if not (grade := await self._by_rules(row, transcript, problem, grounds, grader)):
            return faults
        self._graded += 1
        if not grounds.own:
            self._unchecked[f"the gold answer, which is the results' own, since this machine has no copy of {dataset}"] += 1
        by_rules = str(row.get("correct_by_rules")).casefold() == "true"
        if grounds.judged and problem.domain != "code" and row["correct"] and not (by_rules or grade.correct):
            self._unchecked["a judge's verdict, which made right an answer that the rules do not accept"] += 1
        elif row["correct"] != grade.correct:
            if Reason.TIME_OUT in (grade.reason, row.get("reason")) and not faults and not self._edited(row):
                cause = Cause.TIMING
            elif faults or grounds.version == GRADER_VERSION[problem.domain]:
                cause = faults[-1][3] if faults else Cause.EDIT
            else:
                cause = Cause.EDIT_OR_GRADER if self._edited(row) else Cause.GRADER
            # The grade says it better than its reason does.
            faults = [*(f for f in faults if f[0] != "reason"), ("correct", row["correct"], grade.correct, cause)]
        return faults

    async def _by_rules(
        self, row: Row, transcript: Transcript, problem: Problem, grounds: Grounds, grader: Grader
    ) -> Grade | None:
        output = Output(transcript.answer, transcript.text, transcript.cut_off)
        if (dataset := row["dataset"]) in self._withheld:
            extracted = row.get("extracted") or ""
            self._unchecked[f"the reply, since a pack holds no text of the confidential dataset {dataset}"] += 1
            if problem.domain == "choice":
                return Grade(extracted == problem.gold, extracted, "")
            if problem.domain == "code" or not extracted:
                return None
            output = Output(boxed := f"\\boxed{{{extracted}}}", boxed, cut_off=False)
        try:
            return await grader.grade(problem, output, grounds.grading)
        except HRBenchError as error:
            # Such as a program on a machine without a sandbox.
            self._unchecked[f"the grade: {error}"] += 1
            return None

    def _edited(self, row: Row) -> bool:
        found = self._results.unusable.get((row["model"], row["method"], row["dataset"]))
        return found is not None and found[0] == "edited"

    def _grader_note(self, dataset: str, grounds: Grounds, rows: pd.DataFrame) -> Iterator[str]:
        domain = next((problem.domain for problem in (grounds.own or grounds.theirs).values()), None)
        if domain and grounds.version != (ours := GRADER_VERSION[domain]):
            version, age = grounds.version, "newer" if (grounds.version or 0) < ours else "older"
            theirs = "an unrecorded version" if version is None else f"version {version}"
            changes = [e.found for e in self._found if (e.dataset, e.field, e.cause) == (dataset, "correct", Cause.GRADER)]
            yield (
                f"{dataset} was graded by {theirs} of the grader. Yours is {age} (version {ours}), and makes "
                f"{sum(changes):,} of its {len(rows):,} answers right and {len(changes) - sum(changes):,} wrong. "
                "The verdicts rest on the recorded grades."
            )

    def _check_summary(self, rows: pd.DataFrame) -> None:
        """Verdicts do not read `runs.csv`, but people do."""
        folder, seen = self._results.folder, {(e.model, e.method, e.dataset, e.repeat) for e in self._found}
        if not (folder and len(rows) and (folder / "runs.csv").exists()):
            return
        stated = read_sheet(folder / "runs.csv", [*RUN, "accuracy", "tokens"]).to_dict("records")
        by_run = {tuple(row[name] for name in RUN): row for row in stated}
        for row in summarise(rows).to_dict("records"):
            run = cast(RunKey, tuple(row[name] for name in RUN))
            for name in ("accuracy", "tokens") if run not in seen else ():
                recorded = by_run.get(tuple(map(str, run)), {}).get(name, "")
                if abs(pd.to_numeric(recorded, errors="coerce") - row[name]) > 0.05:
                    self._found.append(Disagreement(*run, None, name, recorded, round(row[name], 6), Cause.EDIT))


def _problem_faults(
    theirs: Problem | None, own: Problem | None, *, has_copy: bool
) -> Iterator[tuple[str, Any, Any, Cause]]:
    """No text is quoted but a gold answer, since the reader's copy may be confidential."""
    if has_copy and not own:
        yield "problem", "this id", "none such in your copy", Cause.DATASET
    if theirs and own and theirs != own:
        if theirs.gold != own.gold:
            yield "gold", theirs.gold, own.gold, Cause.DATASET
        if replace(theirs, gold=own.gold) != own:
            yield "problem", "a question with its options or tests", "another in your copy", Cause.DATASET


def _plain(value: Any) -> Any:
    if pd.isna(value):
        return None
    return int(value) if isinstance(value, float) and value % 1 == 0 else value
