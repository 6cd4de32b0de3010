"""Joins the rows of `problems.csv` with their transcripts, for a person or a program to read."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pandas as pd

from hrbench.base.call import Call
from hrbench.base.problem import Problem
from hrbench.claims.quantities import show
from hrbench.results.opening import Results
from hrbench.results.problems import by_run
from hrbench.results.runs import plain_value, shares
from hrbench.results.transcripts import Transcript
from hrbench.text.blocks import Block, Quote, Section, counted
from hrbench.text.terminal import as_text

WITHHELD = (
    "The dataset is confidential. --confidential prints its text, except from a pack or an import. "
    "Do not publish that text."
)
NOT_KEPT = "These results do not have its text."
NO_CALLS = "Its calls were not recorded. For a study of your own, running it again adds them at no cost."
UNASKED = "The question was left out."
CALL_FIELDS = ("purpose", "mode", "tokens", "input_tokens", "seconds", "finish")
ENDINGS: Mapping[str | None, str] = {"length": "stopped at its cap", "stop": "stopped at a stop string"}


@dataclass(frozen=True)
class GradedAnswer:
    """One answer with its grade, its problem and its calls. Printing it gives the transcript."""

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
    """True if the LLM judge accepted the answer and the rules did not."""
    problem: Problem | None
    transcript: Transcript | None
    withheld: bool
    """True if the answer's text is confidential, and so left out."""
    input_tokens: float | None
    seconds: float | None
    cost: float | None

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
                {name: getattr(call, name) for name in CALL_FIELDS}
                | {"prompt": prompt if shown else None, "text": call.text if shown else None}
                | {"reasoning": call.reasoning}
                for call, prompt in calls
            ],
        }

    def __str__(self) -> str:
        repeat = f" · repeat {self.repeat}" if self.repeat else ""
        run = f"{self.model} · {self.method} · {self.dataset}{repeat}"
        title = f"=== {run} · problem {self.problem_id}: {'right' if self.correct else 'wrong'}"
        asked = []
        if problem := self.problem:
            gold = problem.gold or counted(len(problem.tests), "test")
            asked = [Quote("Question", problem.text) if problem.text else UNASKED, Quote("Gold answer", gold)]
        return as_text([" ".join(title.split()), *asked, *self.blocks()])

    def blocks(self) -> Iterator[Block]:
        """The calls, the reply and its grade, for the terminal and the report alike."""
        if transcript := self.transcript:
            for place, call in enumerate(transcript.calls):
                facts = [call.purpose, call.mode, counted(call.tokens, "token"), ENDINGS.get(call.finish)]
                texts = [] if self.withheld else list(_texts(call, transcript.calls[:place]))
                yield Section(f"Call {place + 1}: {' · '.join(filter(None, facts))}", texts)
            if not self.withheld and transcript.text not in (call.text for call in transcript.calls[-1:]):
                yield Quote("Graded reply", transcript.text)
        if self.withheld or not (transcript and transcript.calls):
            yield WITHHELD if self.withheld else NO_CALLS if transcript else NOT_KEPT
        if self.extracted:
            yield Quote("Read as", self.extracted)
        cut_off = ", cut off" if self.cut_off else ""
        grade = {
            "Decision": self.decision,
            "Tokens": "unknown" if self.tokens is None else f"{self.tokens:,.0f}{cut_off}",
            "Grader": "correct, by the judge and not by the rules" if self.judged else self.reason,
            "Input tokens": self.input_tokens and f"{self.input_tokens:,.0f}",
            "Seconds at the run's concurrency": self.seconds and show(self.seconds, "seconds"),
            "Cost": self.cost and show(self.cost, "cost"),
        }
        yield " ".join(" · ".join(f"{name}: {fact}" for name, fact in grade.items() if fact).split())


def _texts(call: Call, earlier: Sequence[Call]) -> Iterator[Block]:
    prompts = [each.prompt for each in earlier]
    if call.continues is not None:
        yield f"It goes on from character {call.kept:,} of the reply of call {call.continues + 1}."
    elif call.prompt and call.prompt in prompts:
        yield f"It has the prompt of call {prompts.index(call.prompt) + 1}."
    elif call.prompt:
        yield Quote("Prompt", call.prompt, folded=True)
    for title, text in (("Inserted", call.inserted), ("Reasoning", call.reasoning)):
        if text:
            yield Quote(title, text)
    yield Quote("Reply", call.text)


def graded_answers(
    results: Results, rows: pd.DataFrame, hidden: Collection[str] = ()
) -> Iterator[GradedAnswer]:
    """Reads the replies of these rows, one run at a time. The text of `hidden` datasets is left out."""
    rows = rows.assign(**{name: "" for name in ("reason", "extracted", "decision") if name not in rows})
    rows = rows.assign(cut_off=shares(rows)["cut_off"])

    @lru_cache(maxsize=1)
    def problems_of(dataset: str) -> dict[str, Problem]:
        ids = set(rows["problem_id"][rows["dataset"] == dataset])
        asked = results.asked(dataset) if dataset not in hidden else ()
        return {problem.id: problem for problem in asked if problem.id in ids}

    for run, own in by_run(rows):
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
                **{name: plain_value(row.get(name)) for name in ("input_tokens", "seconds", "cost")},
            )
