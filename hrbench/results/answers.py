"""The answers that a rollout job leaves for grading: one compressed JSON Lines file a dataset."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import orjson
import zstandard

from hrbench.base.files import MADE_AGAIN, read_json
from hrbench.errors import InputError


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

    def line(self) -> bytes:
        return orjson.dumps(self, option=orjson.OPT_APPEND_NEWLINE)


def answers_file(job_folder: Path, dataset: str) -> Path:
    return job_folder / f"{dataset}.jsonl.zst"


def create_answer_file(path: Path) -> IO[bytes]:
    file: IO[bytes] = zstandard.open(path, "wb", cctx=zstandard.ZstdCompressor(level=1))
    return file


def read_answer_file(path: Path) -> Iterator[AnswerRow]:
    try:
        with io.BufferedReader(zstandard.open(path, "rb"), 2**20) as file:
            for line in file:
                yield AnswerRow(**orjson.loads(line))
    except (zstandard.ZstdError, ValueError) as error:
        raise InputError(f"{path}: damaged ({error}). {MADE_AGAIN}") from None


def read_answers(folder: Path, dataset: str) -> Iterator[AnswerRow]:
    """Every answer on a dataset in a results folder, one at a time. Nothing if its `work` is gone."""
    for listing in folder.glob(f"work/evaluate/{dataset}@*/receipt.json"):
        for job in read_json(listing, MADE_AGAIN)["facts"]["rollouts"]:
            if (path := answers_file(folder / "work" / "rollout" / job, dataset)).exists():
                yield from read_answer_file(path)
