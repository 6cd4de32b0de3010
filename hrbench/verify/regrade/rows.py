"""Grades every reply of some results again, recounts their tokens, and lists the rows that disagree."""

import asyncio
import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from hrbench.base.concurrency import for_each
from hrbench.base.problem import Problem
from hrbench.data.spec import DatasetSpec
from hrbench.domains.grader import Grader
from hrbench.domains.rules import domain_of
from hrbench.errors import HRBenchError, some
from hrbench.graders.grade import Grade, Output, Reason
from hrbench.graders.spec import GradingSpec
from hrbench.results.columns import cells_of, priced
from hrbench.results.known_datasets import confidential_datasets
from hrbench.results.opening import Results
from hrbench.results.problems import RUN, among, by_run
from hrbench.results.runs import RUNS, plain_value, summary_faults
from hrbench.results.transcripts import RunKey, Transcript
from hrbench.verify.regrade.disagreements import HARMLESS, Cause, Disagreement, Regrading
from hrbench.verify.regrade.grading_inputs import (
    HIGHEST_LIMITS,
    SHORTEST_SECONDS,
    GradingInputs,
    grading_inputs,
)

log = logging.getLogger(__name__)

ANSWERS_AT_ONCE = 128
SPEED_RATIO = 5
"""How many times faster or slower the machine that graded the results may have been."""
CANNOT_PROVE = (
    "Grading again cannot prove which model wrote the replies, nor that a call cost the tokens that it "
    "states. Only a rerun can show that."
)

Row = Mapping[Any, Any]


class Fault(NamedTuple):
    field: str
    recorded: Any
    found: Any
    cause: Cause = Cause.EDIT


def regrade(results: Results, specs: Mapping[str, DatasetSpec] | None = None, workers: int = 1) -> Regrading:
    """Grades all replies again. `specs` are any datasets that are not in ./manifests or built in."""
    own = results.stored.description
    if results.edition and (own.imported or own.settings != results.description.settings):
        # Results that are held to another study or reference have lost their own names and settings.
        results = results.stored
    return asyncio.run(_Regrader(results).run(specs or {}, workers))


class _Regrader:
    def __init__(self, results: Results) -> None:
        self._results = results
        self._planned = {run.key: run for run in results.description.runs}
        self._withheld = confidential_datasets(results.description) if results.pack else set()
        self._uncharged = (results.description.settings or {}).get("study", {}).get("uncharged") or ()
        self._found: list[Disagreement] = []
        self._unchecked: Counter[str] = Counter()
        self._graded = self._recounted = 0

    async def run(self, specs: Mapping[str, DatasetSpec], workers: int) -> Regrading:
        table, notes = self._results.problems, []
        rows = table[among(table, RUN, self._planned)]
        for dataset, own in rows.groupby("dataset", sort=False):
            log.info("%s: grading %s answers again", dataset, f"{len(own):,}")
            inputs, before = grading_inputs(self._results, str(dataset), specs), self._graded
            async with Grader(workers) as self._grader:
                for run, answers in by_run(own):
                    await self._run(run, answers, inputs)
            notes += inputs.notes
            notes += self._grader_note(str(dataset), inputs) if self._graded > before else ()
        self._check_summary(rows)
        if self._uncharged:
            notes.append(f"The study counts no tokens for these calls: {', '.join(self._uncharged)}.")
        edited = self._results.cells_that_are("edited")
        if unseen := edited - {(each.model, each.method, each.dataset) for each in self._found}:
            runs = some([" ".join(cell) for cell in sorted(unseen)])
            notes.append(f"A checksum shows an edit that changed no grade or count that was checked: {runs}.")
        found = sorted(self._found, key=lambda each: (each.place, each.field))
        unchecked = dict(sorted(self._unchecked.items()))
        return Regrading(len(rows), self._graded, self._recounted, found, unchecked, [*notes, CANNOT_PROVE])

    async def _run(self, run: RunKey, rows: pd.DataFrame, inputs: GradingInputs) -> None:
        transcripts = {each.problem_id: each for each in self._results.transcripts(run)}
        self._results = self._results.with_changes()
        if not transcripts:
            self._skip("the grade and the tokens, since the results hold no replies of their run", len(rows))
            return
        for id in transcripts.keys() - {*rows["problem_id"], *self._planned[run].failed_problems}:
            self._found.append(Disagreement(*run, id, *Fault("row", "none", "a reply without one")))

        async def check(row: Row) -> None:
            faults = [Fault("reply", "a row", "no reply for it")]
            if answer := transcripts.get(row["problem_id"]):
                faults = [*self._recount(row, answer), *await self._regrade(row, answer, inputs)]
            self._found += [Disagreement(*run, row["problem_id"], *fault) for fault in faults]

        await for_each(rows.to_dict("records"), check, ANSWERS_AT_ONCE)

    def _recount(self, row: Row, transcript: Transcript) -> Iterator[Fault]:
        if not transcript.calls:
            self._skip("the tokens, since their calls were not recorded")
            return
        self._recounted += 1
        price = self._results.description.models[row["model"]].price
        for name, value in priced(cells_of(transcript, self._uncharged), price).items():
            if name in row and (recorded := plain_value(row[name])) != value:
                yield Fault(name, recorded, value)
        answer, text = transcript.answer, transcript.text
        # An answer is in parts where the model thought again in the middle of it.
        if answer not in text and not all(line in text for line in answer.split("\n")):
            yield Fault("reply", "an answer to grade", "a reply that does not have it")

    async def _regrade(self, row: Row, transcript: Transcript, inputs: GradingInputs) -> list[Fault]:
        dataset, correct, reason = row["dataset"], row["correct"], row.get("reason")
        own, theirs = inputs.own.get(row["problem_id"]), inputs.theirs.get(row["problem_id"])
        theirs = theirs and transcript.as_asked(theirs)
        # Another tool's log has its own prompt and notation in the place of the question and the gold answer.
        is_ours = not self._results.description.imported
        faults = list(_problem_faults(theirs, own)) if inputs.own and is_ours else []
        if own and theirs and is_ours and not theirs.text:
            self._skip("the question that was asked, since the pack leaves it out")
        unfit = reason and correct != (reason == Reason.CORRECT)
        contradiction = [Fault("reason", f"correct {correct}", f"the reason '{reason}'")] if unfit else []
        problem = own or theirs
        # An imported problem may have no domain.
        if not (problem and problem.domain and domain_of(problem.domain).can_grade(problem)):
            lack = "say how {} is graded" if problem else "have the problems of {}"
            self._skip(f"the grade, since neither the results nor this machine {lack.format(dataset)}")
        elif grade := await self._by_rules(row, transcript, problem, inputs.grading):
            self._graded += 1
            if not own:
                self._skip(f"the gold answer, which is the results' own, for want of your copy of {dataset}")
            if correct == grade.correct:
                pass
            elif inputs.judged and correct and _may_be_judged(row, problem, grade):
                self._skip("a judge's verdict, which made right an answer that the rules do not accept")
            elif not problem.text and _needs_question(row, transcript, problem, inputs.grading):
                self._skip("which part of a reply is the answer, since the pack leaves out the question")
            elif known := [*faults, *contradiction]:
                return [*faults, Fault("correct", correct, grade.correct, known[0].cause)]
            else:
                is_timing = await self._is_timing(row, transcript, problem, grade, inputs.grading)
                cause = Cause.TIMING if is_timing else self._cause(row, problem, grade, inputs)
                return [Fault("correct", correct, grade.correct, cause)]
        return [*faults, *contradiction]

    async def _by_rules(
        self, row: Row, transcript: Transcript, problem: Problem, spec: GradingSpec
    ) -> Grade | None:
        if (dataset := row["dataset"]) in self._withheld:
            self._skip(f"the reply, since a pack holds no text of the confidential dataset {dataset}")
            letter, is_kept = row.get("extracted"), domain_of(problem.domain).has_options
            return Grade(letter == problem.gold, letter, "") if is_kept and not spec.grader else None
        output = Output(transcript.answer, transcript.text, transcript.cut_off)
        try:
            return await self._grader.grade(problem, output, spec)
        except HRBenchError as error:
            # Such as a program on a machine without a sandbox.
            self._skip(f"the grade: {error}")
            return None

    async def _is_timing(
        self, row: Row, transcript: Transcript, problem: Problem, grade: Grade, spec: GradingSpec
    ) -> bool:
        """Whether this machine shows that another's speed explains a row. A row's word for it is no proof."""
        is_late_here, seconds = grade.reason == Reason.TIME_OUT, spec.limits.seconds
        if self._is_edited(row) or not (is_late_here or row.get("reason") == Reason.TIME_OUT):
            return False
        if not domain_of(problem.domain).runs_programs:
            return is_late_here
        scaled = min(seconds * SPEED_RATIO, HIGHEST_LIMITS.seconds) if is_late_here else seconds / SPEED_RATIO
        as_there = replace(spec, limits=replace(spec.limits, seconds=scaled))
        again = seconds >= SHORTEST_SECONDS and await self._by_rules(row, transcript, problem, as_there)
        return bool(again and again.correct == row["correct"])

    def _cause(self, row: Row, problem: Problem, grade: Grade, inputs: GradingInputs) -> Cause:
        """Why a grade differs, when its row and its problem have no fault of their own."""
        results, domain = self._results, domain_of(problem.domain)
        # Our graders of every version agree on a choice once they have read the same letter.
        same_letter = domain.has_options and (row.get("extracted") or None) == (grade.extracted or None)
        if inputs.version == domain.version or (same_letter and results.description.study):
            return Cause.EDIT
        # What a pack or a study says of its own grader excuses nothing, since an editor could say the same.
        is_imported_here = results.description.imported and not (results.pack or self._is_edited(row))
        return Cause.GRADER if is_imported_here else Cause.EDIT_OR_GRADER

    def _is_edited(self, row: Row) -> bool:
        return (row["model"], row["method"], row["dataset"]) in self._results.cells_that_are("edited")

    def _skip(self, what: str, rows: int = 1) -> None:
        self._unchecked[what] += rows

    def _grader_note(self, dataset: str, inputs: GradingInputs) -> Iterator[str]:
        domain = next(problem.domain for problem in (inputs.own or inputs.theirs).values())
        if not domain or (version := inputs.version) == (ours := domain_of(domain).version):
            return
        if self._results.description.imported:
            graders = "another tool. Your grader"
        elif version is None:
            graders = "a grader whose version and settings were not recorded. Yours, with its defaults,"
        else:
            age = "newer" if version < ours else "older"
            graders = f"version {version} of the grader. Your {age} version {ours}"
        causes = (Cause.GRADER, Cause.EDIT_OR_GRADER)
        changes = [each.found for each in self._found if each.dataset == dataset and each.cause in causes]
        yield (
            f"{dataset} was graded by {graders} turns {sum(changes):,} of its answers right and "
            f"{len(changes) - sum(changes):,} wrong. No verdict uses yours."
        )

    def _check_summary(self, rows: pd.DataFrame) -> None:
        """Checks `runs.csv` against the rows, unless there is no description to show that it is ours."""
        folder = self._results.folder
        if not (folder and len(rows) and self._results.edition and (folder / RUNS).exists()):
            return
        problems = self._results.problems
        unselected = set(problems[RUN].itertuples(False, None)) - self._planned.keys()
        seen = {(e.model, e.method, e.dataset, e.repeat) for e in self._found if e.cause not in HARMLESS}
        for run, name, recorded, found in summary_faults(problems, folder / RUNS):
            if run not in unselected | seen:
                self._found.append(Disagreement(*run, None, *Fault(name, recorded, found)))


def _may_be_judged(row: Row, problem: Problem, grade: Grade) -> bool:
    asked = domain_of(problem.domain).is_judged(grade.extracted or row.get("extracted"))
    return asked and str(row.get("correct_by_rules")).casefold() != "true"


def _needs_question(row: Row, transcript: Transcript, problem: Problem, spec: GradingSpec) -> bool:
    """Whether the answer that is read depends on the question, as in "Iron is the metal"."""
    reply, domain = transcript.answer, domain_of(problem.domain)
    asked = (replace(problem, text=text) for text in ("", reply, reply.replace(row.get("extracted", ""), "")))
    return len({domain.answer(reply, each, spec, cut_off=transcript.cut_off) for each in asked}) > 1


def _problem_faults(theirs: Problem | None, own: Problem | None) -> Iterator[Fault]:
    """How a problem differs from the reader's copy. Only gold answers are quoted, for confidentiality."""
    if not own:
        yield Fault("problem", "this id", "none such in your copy", Cause.DATASET)
    elif theirs and theirs != own:
        if theirs.gold != own.gold:
            yield Fault("gold", theirs.gold, own.gold, Cause.DATASET)
        if replace(theirs, gold=own.gold) != (own if theirs.text else own.without_question()):
            yield Fault("problem", "one question, options or tests", "others in your copy", Cause.DATASET)
