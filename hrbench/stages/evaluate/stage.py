"""An evaluation job: grades every run's answers on one dataset."""

import json
import logging
from collections.abc import Iterator, Sequence
from typing import Any

from hrbench.base.call import Call
from hrbench.base.concurrency import for_each
from hrbench.base.files import replacing
from hrbench.errors import RunError
from hrbench.graders.grade import Grade, Output
from hrbench.jobs.graph import Job
from hrbench.jobs.receipts import write_receipt
from hrbench.jobs.run_records import RunRecords
from hrbench.results.columns import COLUMNS, cells_of, kept_cells
from hrbench.results.transcripts import Transcript, read_transcripts
from hrbench.stages.data import dataset_size, selected_problems
from hrbench.stages.evaluate.judge import open_judge
from hrbench.stages.rollout.failures import Failures
from hrbench.stages.rollout.progress import Progress
from hrbench.store.grades import open_grader
from hrbench.store.ledger import LedgerEntry
from hrbench.study.plan import Plan
from hrbench.study.runs import Run

log = logging.getLogger(__name__)

ROWS_FILE = "rows.jsonl"
ANSWERS_AT_ONCE = 128
SHOWN_CHARACTERS = 200
KEY_DIGITS = 12


async def evaluate(plan: Plan, job: Job, workers: int) -> None:
    dataset, selected = plan.study.datasets[job.dataset], selected_problems(plan, job)
    problems = {problem.id: problem for each in selected.values() for problem in each}
    rollouts = job.needed("rollout")
    failures = Failures(plan, job, selected)
    rows: dict[tuple[Run, str], dict[str, Any]] = {}

    total = sum(len(selected[run]) for run in job.runs if run not in failures.runs)
    progress = Progress(f"{job.label}, grading", total)
    async with open_grader(plan.store, dataset, workers) as grader, open_judge(plan, job.dataset) as judge:

        async def grade(answer: Transcript) -> None:
            run = Run(*answer.run)
            if failures.skips(run, answer.problem_id):
                return
            problem, output = problems[answer.problem_id], Output(answer.answer, answer.text, answer.cut_off)
            try:
                verdict = by_rules = await grader.grade(problem, output)
                if judge:
                    verdict = await judge.review(problem, output, dataset.grading, by_rules)
            except RunError as error:
                failures.add(run, problem.id, error, "grading failed: ")
            else:
                row = _row(answer, verdict, plan.study.uncharged, hidden=dataset.confidential)
                row |= {"correct_by_rules": by_rules.correct} if judge else {}
                rows[run, problem.id] = row | kept_cells(problem.columns)
            progress.advance()

        answers = (
            answer
            for rollout in rollouts
            for run in job.runs
            if run in rollout.answers
            for answer in read_transcripts(rollout.folder, run.key)
        )
        with progress:
            await for_each(answers, grade, ANSWERS_AT_ONCE)

    records, size = RunRecords(plan), dataset_size(job, job.dataset)
    with replacing(job.folder / ROWS_FILE) as partial, partial.open("w", encoding="utf-8") as file:
        for run in job.runs:
            if run not in failures.runs:
                ids = [problem.id for problem in selected[run]]
                file.writelines(json.dumps(rows[run, id]) + "\n" for id in ids if not failures.skips(run, id))
                entry = LedgerEntry(0, 1, len(ids), size, failed=failures.places_to_retry(run))
                records.enter(records.of(run).grades_key(), entry)
    graded = f"{grader.graded:,} newly graded, and the rest found in the store"
    log.info("%s: %s", job.label, graded, extra={"detail": True})
    facts = {
        "graded": grader.graded,
        "rollouts": [rollout.name for rollout in rollouts],
        "judged_by": sorted(judge.engine.served_by) if judge else [],
        "judge_providers": sorted(judge.engine.providers) if judge else [],
    }
    write_receipt(job, failures.receipt(facts))


def _row(answer: Transcript, grade: Grade, uncharged: frozenset[str], *, hidden: bool) -> dict[str, Any]:
    extracted = (grade.extracted or "")[:SHOWN_CHARACTERS]
    cells = cells_of(answer, uncharged) | {
        **{name: getattr(answer, name) for name in ("model", "method", "dataset", "repeat", "problem_id")},
        "correct": grade.correct,
        "reason": grade.reason,
        # Anything longer than an option's letter could quote the problem.
        "extracted": "" if hidden and len(extracted) > 1 else extracted,
        "generations": " ".join(sorted(_keys(answer.calls))),
    }
    return {name: cells[name] for name in [*COLUMNS, *cells] if name in cells}


def _keys(calls: Sequence[Call]) -> Iterator[str]:
    """The calls' keys and traces, which show what runs share. `trace:N` says that N tokens were used."""
    yield from (call.key[:KEY_DIGITS] for call in calls)
    places: dict[str | None, list[int]] = {}
    for call in calls:
        places.setdefault(call.trace, []).extend([start := call.input_tokens or 0, start + call.tokens])
    for trace in filter(None, places):
        yield trace[:KEY_DIGITS]
        if None not in places:
            yield f"{trace[:KEY_DIGITS]}:{max(places[trace]) - min(places[trace])}"
