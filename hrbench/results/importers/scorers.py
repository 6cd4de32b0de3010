"""Chooses among a log's scorers, and reads a score as right or wrong without ever rounding it."""

import math
from dataclasses import dataclass

from hrbench.errors import InputError, nearest
from hrbench.results.importers.log import Log, LogSample

_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}


class NeitherRightNorWrong(ValueError):
    pass


@dataclass(frozen=True)
class ScorerChoice:
    scorer: str
    others: tuple[str, ...]
    """The other scorers that could have been chosen."""
    refused: tuple[str, ...]


def is_correct(sample: LogSample, scorer: str) -> bool | None:
    """Whether the scorer found the sample right, or None if it did not score it."""
    if (score := sample.scores.get(scorer)) is None or score.value is None:
        return None
    try:
        number = float(_WORDS.get(str(score.value).casefold(), score.value))  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        raise NeitherRightNorWrong("a value that is no grade") from None
    if number not in (0, 1) and not math.isnan(number):
        raise NeitherRightNorWrong(f"{'partial credit' if 0 < number < 1 else 'a value'} of {number:g}")
    return None if math.isnan(number) else number == 1


def choose_scorer(log: Log, wanted: str | None) -> ScorerChoice:
    """Chooses a log's scorer. `wanted` is a name, or its part before or after a comma or dot."""
    samples = [sample for sample in log.samples if sample.error is None]
    found = dict.fromkeys(
        name for sample in samples for name, score in sample.scores.items() if score.value is not None
    )
    if not found and (log.faults or (log.samples and not samples)):
        return ScorerChoice(wanted or "", (), ())
    if not found:
        raise InputError(f"{log.path}: has no scored samples. Ask for a log that has its samples and scores.")
    names = [name for name in {**log.reported, **found} if name in found]
    faults = {name: fault for name in names if (fault := _fault(samples, name))}
    usable = [name for name in names if name not in faults]
    meant = [wanted] if wanted in names else [name for name in names if wanted in (None, *_parts(name))]
    if not meant:
        raise InputError(
            f"{log.path}: --scorer: it has no scores of '{wanted}'. {nearest(str(wanted), names)}"
        )
    if chosen := next((name for name in meant if name in usable), None):
        return ScorerChoice(chosen, tuple(name for name in usable if name != chosen), tuple(faults))
    remedy = (
        f"Choose another with --scorer: {' or '.join(usable)}."
        if usable
        else "Score the log again with a scorer that gives only right or wrong (in Inspect, `inspect score`)."
    )
    causes = "; ".join(f"{name} {faults[name]}" for name in meant)
    raise InputError(
        f"{log.path}: {causes}. An answer is right or wrong here, and is never rounded. {remedy}"
    )


def _parts(name: str) -> list[str]:
    return name.split("," if "," in name else ".", 1)


def _fault(samples: list[LogSample], scorer: str) -> str | None:
    grades = set()
    for sample in samples:
        try:
            grades.add(is_correct(sample, scorer))
        except NeitherRightNorWrong as value:
            return f"gives sample {sample.id} {value}"
    return "has scored no sample" if grades == {None} else None
