"""Finds the samples of a log that ask the same question, and makes them repeats of one problem."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice

from hrbench.base.digests import digest
from hrbench.data.copies import wording
from hrbench.data.gold import accepts, math_gold
from hrbench.results.importers.log import Log, LogSample

MOST_GOLDS = 10
"""The most gold answers that are compared for one text. A text with more is not a question."""
_ID = re.compile(r"(?:^|[_ -])(?i:u{0,2}id|idx|index)$|[a-z](?:Id|ID)$")


def mark(*parts: object) -> str:
    """A digest of what a sample asks, whatever its spacing and the fields that only number it."""
    return digest(_plain(parts))[:32]


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items() if not _ID.search(name)}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return wording(value) if isinstance(value, str) else value


def with_copies_as_repeats(log: Log) -> Log:
    """Turns duplicate questions into repeats. Each problem keeps as many as the rarest one has."""
    problems, conflicts = _copies({sample.id: sample for sample in log.samples})
    if conflicts:
        # Then prompts do not tell this log's problems apart.
        problems, _ = _copies({sample.id: replace(sample, marks=sample.marks[:1]) for sample in log.samples})
    notes = [f"Samples that repeat a question with another gold answer, and stay apart: {conflicts:,}."]
    log = replace(log, notes=[*log.notes, *notes[:conflicts]])
    if not (copies := sum(map(len, problems)) - len(problems)):
        return log
    each = min(map(len, problems))
    places = {id: (ids[0], place) for ids in problems for place, id in enumerate(ids[:each])}
    samples = [
        replace(sample, id=places[sample.id][0], epoch=places[sample.id][1] * log.epochs + sample.epoch)
        for sample in log.samples
        if sample.id in places
    ]
    note = f"Its {len(problems) + copies:,} questions are {len(problems):,} different problems."
    if each > 1:
        note += f" Each has {each:,} copies, which count as repeats."
    if surplus := len(log.samples) - len(samples):
        note += f" Samples of further copies are left out, so that all problems weigh the same: {surplus:,}."
    return replace(
        log,
        samples=samples,
        epochs=each * log.epochs,
        problems=log.problems and max(log.problems - copies, len(problems)),
        size=log.size and max(log.size - copies, len(problems)),
        reported=dict.fromkeys(log.reported) if surplus else log.reported,
        notes=[*log.notes, note],
    )


def _copies(samples: Mapping[str, LogSample]) -> tuple[list[list[str]], int]:
    """The ids of each problem's copies, and how many samples differ from a problem only in their gold."""
    texts = {sample.marks for sample in samples.values()}
    if len(texts) == 1 and not any(sample.gold for sample in samples.values()):
        # One text for all and no gold answer is an instruction, and the problems lie outside the log.
        return [[id] for id in samples], 0
    problems: dict[str, list[str]] = defaultdict(list)
    firsts: dict[str, dict[str, None]] = defaultdict(dict)
    conflicts = 0
    # By id, since samples are logged as they finish, and two logs must name a problem alike.
    for id in sorted(samples, key=lambda id: (len(id), id)):
        sample = samples[id]
        alike = [first for each in sample.marks for first in islice(firsts[each], MOST_GOLDS)]
        first = next((first for first in alike if _same_gold(samples[first], sample)), id)
        conflicts += bool(alike) and first == id
        problems[first].append(id)
        for each in sample.marks:
            firsts[each][first] = None
    return list(problems.values()), conflicts


def _same_gold(first: LogSample, second: LogSample) -> bool:
    golds = [each.right_option or each.gold for each in (first, second)]
    return wording(golds[0]) == wording(golds[1]) or accepts(*map(math_gold, golds))
