"""The answers that a rollout job leaves for grading: one compressed JSON Lines file a dataset."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import zstandard


@dataclass(frozen=True)
class AnswerRow:
    model: str
    method: str
    dataset: str
    repeat: int
    problem_id: str
    decision: str
    cut_off: bool
    tokens: Mapping[str, int]
    """Generated tokens by purpose."""
    generations: list[str]
    """The store's key for each call."""
    text: str
    """The graded reply, reasoning included."""
    answer: str


def answers_file(job_folder: Path, dataset: str) -> Path:
    return job_folder / f"{dataset}.jsonl.zst"


def read_answer_file(path: Path) -> Iterator[AnswerRow]:
    with zstandard.open(path, "rt", encoding="utf-8") as file:
        for line in file:
            yield AnswerRow(**json.loads(line))


def read_answers(folder: Path, dataset: str) -> Iterator[AnswerRow]:
    """Every answer on a dataset in a results folder, one at a time. Nothing if its `work` is gone."""
    for listing in folder.glob(f"work/evaluate/{dataset}@*/receipt.json"):
        for job in json.loads(listing.read_bytes())["facts"]["rollouts"]:
            if (path := answers_file(folder / "work" / "rollout" / job, dataset)).exists():
                yield from read_answer_file(path)
