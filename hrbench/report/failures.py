"""The ways in which switching goes wrong, counted, with an example of each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from hrbench.report.layout import layout_of
from hrbench.results.runs import shares
from hrbench.results.transcripts import read_transcripts
from hrbench.verify.verification import Verification

EXCERPT = 700
"""Characters shown from each end of a long reply."""


Runs = Sequence[pd.DataFrame]
"""The rows of the method that fails, and of those that it is set against."""


def _lost(runs: Runs) -> pd.Series:
    return ~runs[0]["correct"] & runs[1]["correct"]


CONDITIONS: dict[str, tuple[Callable[[Runs], pd.Series], str]] = {
    "shorter_and_lost": (lambda runs: _lost(runs) & (runs[0]["tokens"] < runs[1]["tokens"]), "tokens"),
    "skipped_thinking_and_lost": (
        lambda runs: _lost(runs) & (shares(runs[0])["routed_to_no_think"] > 0),
        "decision",
    ),
    "cut_off_and_lost": (lambda runs: _lost(runs) & runs[0]["cut_off"].fillna(False), "cut_off"),
    "escalated_and_wrong": (
        lambda runs: ~runs[0]["correct"] & (runs[0]["decision"] == "escalated"),
        "decision",
    ),
    "all_wrong": (lambda runs: ~pd.concat([run["correct"] for run in runs], axis=1).any(axis=1), "correct"),
}
"""For each `when` of a failure case, the problems that fit, and the column that it needs."""


@dataclass(frozen=True)
class Output:
    method: str
    correct: bool
    tokens: float
    text: str | None = None


@dataclass(frozen=True)
class Example:
    model: str
    dataset: str
    problem_id: str
    outputs: Sequence[Output]


@dataclass(frozen=True)
class Case:
    title: str
    counts: dict[str, dict[str, tuple[int, int]]]
    """For each model and dataset, the problems that fit and all problems, in the first repeat."""
    example: Example | None


def failure_cases(problems: pd.DataFrame, verification: Verification, folder: Path) -> list[Case]:
    patterns = filter(None, layout_of(verification.description)["failure_cases"].values())
    cases = [case for pattern in patterns for case in _case(problems, verification, **pattern)]
    examples = [case.example for case in cases if case.example]
    wanted = {
        (each.model, output.method, each.dataset, each.problem_id)
        for each in examples
        for output in each.outputs
    }
    texts = {
        (*cell, transcript.problem_id): _excerpt(transcript.text)
        for cell in {key[:3] for key in wanted}
        for transcript in read_transcripts(folder, (*cell, 0))
        if (*cell, transcript.problem_id) in wanted
    }

    def with_texts(example: Example) -> Example:
        outputs = [
            replace(
                output, text=texts.get((example.model, output.method, example.dataset, example.problem_id))
            )
            for output in example.outputs
        ]
        return replace(example, outputs=outputs)

    return [replace(case, example=case.example and with_texts(case.example)) for case in cases]


def _case(
    problems: pd.DataFrame, verification: Verification, *, title: str, when: str, methods: Sequence[str]
) -> Iterator[Case]:
    samples, description = verification.bootstrap.samples, verification.description
    matches, column = CONDITIONS[when]
    if column not in problems:
        return
    ids = {samples.stand_in(model, name) for model in description.models for name in methods}
    first = problems[(problems["repeat"] == 0) & problems["method"].isin(ids)].set_index("problem_id")
    runs = {key: run.sort_index() for key, run in first.groupby(["model", "method", "dataset"])}
    counts: dict[str, dict[str, tuple[int, int]]] = {}
    examples = []
    for model, dataset in dict.fromkeys((cell[0], cell[2]) for cell in samples.planned):
        cells = [(model, samples.stand_in(model, name), dataset) for name in methods]
        if not all(cell in samples.by_cell and cell in runs for cell in cells):
            continue
        # A problem that failed in one run cannot be set against the others.
        shared = sorted(set.intersection(*(set(runs[cell].index) for cell in cells)))
        paired = [runs[cell].loc[shared] for cell in cells]
        found = paired[0][matches(paired)]
        counts.setdefault(model, {})[dataset] = (len(found), len(shared))
        if len(found) and not description.datasets[dataset].confidential:
            # The one of median length, so that the example is typical and not picked for effect.
            chosen = found.sort_values("tokens", kind="stable").index[len(found) // 2]
            rows = [runs[cell].loc[chosen] for cell in cells]
            outputs = [
                Output(cell[1], bool(row["correct"]), float(row["tokens"]))
                for cell, row in zip(cells, rows, strict=True)
            ]
            examples.append((len(found), Example(model, dataset, chosen, outputs)))
    if counts:
        yield Case(title, counts, max(examples, key=lambda pair: pair[0])[1] if examples else None)


def _excerpt(text: str) -> str:
    if len(text) <= 3 * EXCERPT:
        return text
    return f"{text[:EXCERPT]}\n\n[… {len(text) - 2 * EXCERPT:,} characters left out …]\n\n{text[-EXCERPT:]}"
