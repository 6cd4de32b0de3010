"""Joins the rows of `problems.csv` with their transcripts, for a person or a program to read."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, cast

import pandas as pd

from hrbench.base.problem import Problem
from hrbench.errors import nearest
from hrbench.results.known_datasets import confidential_datasets
from hrbench.results.opening import Results
from hrbench.results.problems import RUN
from hrbench.results.runs import plain_value, shares
from hrbench.results.transcripts import Call, RunKey, Transcript
from hrbench.review.filters import names_in, selected_rows
from hrbench.verify.display.terminal import literal

log = logging.getLogger(__name__)

WITHHELD = (
    "The dataset is confidential. --confidential prints its text, except from a pack or an import. "
    "Do not publish that text."
)
NOT_KEPT = "These results do not have its text."
NO_CALLS = "Its calls were not recorded. For a study of your own, running it again adds them at no cost."
ENDINGS: Mapping[str | None, str] = {"length": "stopped at its cap", "stop": "stopped at a stop string"}


@dataclass(frozen=True)
class GradedAnswer:
    """Printing it gives the transcript."""

    model: str
    method: str
    dataset: str
    repeat: int
    problem_id: str
    correct: bool
    tokens: float | None
    reason: str | None
    extracted: str | None
    decision: str | None
    cut_off: bool | None
    judged: bool
    """Whether it is right only by the word of the LLM judge."""
    problem: Problem | None
    transcript: Transcript | None
    withheld: bool
    """Whether its text is confidential, and so left out."""

    def to_json(self) -> dict[str, Any]:
        problem, transcript = self.problem, self.transcript
        calls = zip(transcript.calls, transcript.prompts(), strict=True) if transcript else ()
        shown = transcript and not self.withheld
        return {
            **{name: value for name, value in vars(self).items() if name not in ("problem", "transcript")},
            "question": problem and problem.text,
            "gold": problem and problem.gold,
            "reply": transcript.text if transcript and shown else None,
            "calls": [
                {name: getattr(call, name) for name in ("purpose", "mode", "tokens", "finish")}
                | {"prompt": prompt if shown else None, "text": call.text if shown else None}
                | {"reasoning": call.reasoning}
                for call, prompt in calls
            ],
        }

    def __str__(self) -> str:
        return literal("\n".join(self._lines()).expandtabs(4)).plain

    def _lines(self) -> Iterator[str]:
        repeat = f" · repeat {self.repeat}" if self.repeat else ""
        run = f"{self.model} · {self.method} · {self.dataset}{repeat}"
        yield " ".join(
            f"=== {run} · problem {self.problem_id}: {'right' if self.correct else 'wrong'}".split()
        )
        if problem := self.problem:
            tests = len(problem.tests)
            yield from _block("Question", problem.text)
            yield from _block("Gold answer", problem.gold or f"{tests:,} test{'s' * (tests != 1)}")
        if transcript := self.transcript:
            for place, call in enumerate(transcript.calls):
                yield from self._call(transcript, place, call)
            if not self.withheld and transcript.text not in (call.text for call in transcript.calls[-1:]):
                yield from _block("Graded reply", transcript.text)
        if self.withheld or not (transcript and transcript.calls):
            yield WITHHELD if self.withheld else NO_CALLS if transcript else NOT_KEPT
        if self.extracted:
            yield from _block("Read as", self.extracted)
        facts = {
            "Decision": self.decision,
            "Tokens": "unknown"
            if self.tokens is None
            else f"{self.tokens:,.0f}" + ", cut off" * bool(self.cut_off),
            "Grader": "correct, by the judge and not by the rules" if self.judged else self.reason,
        }
        yield " ".join(" · ".join(f"{name}: {fact}" for name, fact in facts.items() if fact).split())

    def _call(self, transcript: Transcript, place: int, call: Call) -> Iterator[str]:
        tokens = f"{call.tokens:,} token{'s' * (call.tokens != 1)}"
        facts = [call.purpose, call.mode, tokens, ENDINGS.get(call.finish)]
        yield " ".join(f"Call {place + 1}: {' · '.join(filter(None, facts))}".split())
        if self.withheld:
            return
        prompts = [each.prompt for each in transcript.calls[:place]]
        if call.continues is not None:
            yield f"  It goes on from character {call.kept:,} of the reply of call {call.continues + 1}."
        elif call.prompt in prompts:
            yield f"  It has the prompt of call {prompts.index(call.prompt) + 1}."
        else:
            yield from _block("  Prompt", call.prompt)
        for title, text in (("  Inserted", call.inserted), ("  Reasoning", call.reasoning)):
            yield from _block(title, text) if text else ()
        yield from _block("  Reply", call.text)


def _block(title: str, text: str) -> Iterator[str]:
    """The bar keeps a model's text from passing for ours."""
    yield f"{title}:"
    yield from (f"    | {line}" for line in text.strip("\n").splitlines() or [""])


def show(
    results: Results,
    *,
    wrong: bool = False,
    cut_off: bool = False,
    decision: object = None,
    confidential: bool = False,
    **selectors: Any,
) -> Iterator[GradedAnswer]:
    """In the order of the table. Bad selectors raise at once, and replies are read one run at a time."""
    rows = selected_rows(results, selectors)
    rows = rows.assign(**{name: "" for name in ("reason", "extracted", "decision") if name not in rows})
    rows = rows.assign(cut_off=shares(rows)["cut_off"])
    if decision is not None:
        names, made = names_in("decision", decision), set(rows["decision"]) - {""}
        for name in sorted(set(names) - made):
            log.warning("No selected answer has the decision '%s'. %s", name, nearest(name, made))
        rows = rows[rows["decision"].isin(names)]
    if wrong:
        rows = rows[~rows["correct"]]
    if cut_off:
        rows = rows[rows["cut_off"] > 0]
    for caveat in (caveat for caveat in results.caveats if caveat.kind == "edited"):
        log.warning("%s", literal(caveat.text).plain)
    if results.cells_that_are("edited"):
        log.warning("These results were edited or damaged. `hrbench verify --regrade` says where.")
    # A pack has none of their text, whatever its reader may see.
    hidden = confidential_datasets(results.description) if results.pack or not confidential else set()
    return _answers(results, rows, hidden, asked_for=confidential)


def _answers(
    results: Results, rows: pd.DataFrame, hidden: set[str], *, asked_for: bool
) -> Iterator[GradedAnswer]:
    @lru_cache(maxsize=1)
    def problems_of(dataset: str) -> dict[str, Problem]:
        ids = set(rows["problem_id"][rows["dataset"] == dataset])
        asked = results.asked(dataset) if dataset not in hidden else ()
        return {problem.id: problem for problem in asked if problem.id in ids}

    if asked_for and (lacking := hidden.intersection(rows["dataset"])):
        log.warning("A pack holds no text of a confidential dataset: %s.", ", ".join(sorted(lacking)))
    for key, own in rows.groupby(RUN, sort=False):
        run = cast(RunKey, (*key[:3], int(str(key[3]))))
        ids, withheld = set(own["problem_id"]), run[2] in hidden
        transcripts = {
            each.problem_id: each.without_text() if withheld else each
            for each in results.transcripts(run)
            if each.problem_id in ids
        }
        problems = problems_of(run[2])
        for row in own.to_dict("records"):
            problem, transcript = problems.get(id := row["problem_id"]), transcripts.get(id)
            yield GradedAnswer(
                *run,
                id,
                row["correct"],
                plain_value(row["tokens"]),
                row["reason"] or None,
                None if withheld else row["extracted"] or None,
                row["decision"] or None,
                None if pd.isna(row["cut_off"]) else row["cut_off"] > 0,
                row["correct"] and str(row.get("correct_by_rules")).casefold() == "false",
                transcript.as_asked(problem) if transcript and problem else problem,
                transcript,
                withheld,
            )
