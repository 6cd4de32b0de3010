"""Recognises a dataset's questions in other tools' prompts, by digests that hold none of their text."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from hrbench.base.csv_tables import read_sheet
from hrbench.base.digests import digest
from hrbench.base.paths import MANIFESTS
from hrbench.data.loading import load_questions
from hrbench.data.sources import copy_at_hand
from hrbench.data.spec import DatasetSpec
from hrbench.results.known_datasets import dataset_spec

SHIPPED = MANIFESTS / "datasets" / "question_digests"
OPENING_WORDS = 3

_WORD = re.compile(r"[^\W\d_]+|\d+|[-+*/=<>^!|]")
"""Spacing, punctuation and LaTeX's delimiters differ between copies of a question, and are passed over."""


class Fingerprint(NamedTuple):
    problem_id: str
    opening: int
    """A checksum of the question's first words, which finds the places where it could begin."""
    words: int
    digest: str


class Questions:
    def __init__(self, known: Iterable[Fingerprint]) -> None:
        self._by_opening: dict[int, list[Fingerprint]] = defaultdict(list)
        for each in known:
            self._by_opening[each.opening].append(each)

    def find(self, text: str) -> str | None:
        """The id of the question in the text. Of several, the last counts, since examples come first."""
        words = _words(text)
        found = [
            (start + each.words, each.words, each.problem_id)
            for start in range(len(words))
            for each in self._by_opening.get(_opening(words, start), ())
            if _digest(words[start : start + each.words]) == each.digest
        ]
        return max(found)[-1] if found else None


def questions_of(spec: DatasetSpec) -> Questions | None:
    """A dataset's fingerprints, as shipped with hrbench or else from a local copy, if there is one."""
    if (shipped := SHIPPED / f"{spec.id}.csv").exists() and spec == dataset_spec(spec.id):
        rows = read_sheet(shipped, Fingerprint._fields).itertuples(index=False, name=None)
        return Questions(Fingerprint(id, int(opening), int(words), rest) for id, opening, words, rest in rows)
    path = copy_at_hand(spec)
    return Questions(fingerprints(replace(spec, path=path))) if path else None


def fingerprints(spec: DatasetSpec) -> Iterator[Fingerprint]:
    for id, text in load_questions(spec):
        # The authors' code problems open with a line of their own, which asks for a program.
        statement = text.strip().partition("\n")[2] if spec.domain == "code" and spec.download else ""
        for words in map(_words, (text, statement)):
            if len(words) >= OPENING_WORDS:
                yield Fingerprint(id, _opening(words, 0), len(words), _digest(words))


def _words(text: str) -> list[str]:
    return _WORD.findall(text.replace("\N{MINUS SIGN}", "-"))


def _opening(words: Sequence[str], start: int) -> int:
    return zlib.crc32(" ".join(words[start : start + OPENING_WORDS]).encode())


def _digest(words: Sequence[str]) -> str:
    return digest(words)[:16]
