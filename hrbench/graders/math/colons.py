"""Clock times and ratios. math-verify takes every colon for a division, and so 2:10 for 4:20."""

import math
import re

CLOCK = re.compile(r"([01]?\d|2[0-4])((?::[0-5]\d){1,2})")
HOUR = re.compile(r"(\d\d?)()")


def colon_pairs(gold: str, answer: str, units: tuple[str | None, str | None]) -> list[tuple[str, str]] | None:
    """The pairs of values to compare for times or ratios. None if a colon may be read as a division."""
    if ":" not in gold + answer:
        return None
    gold, answer = (
        re.sub(r"^\(([^()]*:[^()]*)\)$", r"\1", re.sub(" ?: ?", ":", side)) for side in (gold, answer)
    )
    if gold == answer:
        return [(gold, answer)]
    if {"a.m", "p.m"} & set(units) or (
        CLOCK.fullmatch(gold) and (CLOCK.fullmatch(answer) or _no_ratio(gold))
    ):
        times = [_times(side, unit) for side, unit in zip((gold, answer), units, strict=True)]
        return [(gold, gold)] if times[0] & times[1] else []
    if "," in gold + answer:
        # Lists of times or ratios must have the same items.
        items = [sorted(side.replace(" ", "").split(",")) for side in (gold, answer)]
        return [(gold, gold)] if items[0] == items[1] and not re.search(r"[][()]", gold) else []
    terms = gold.split(":"), answer.split(":")
    if max(map(len, terms)) < 3:
        return None
    return [(_proportions(terms[0]), _proportions(terms[1]))] if len(terms[0]) == len(terms[1]) else []


def _no_ratio(clock: str) -> bool:
    """True if the gold cannot be a ratio, which would be in lowest terms with no leading zero."""
    return ":0" in clock or math.gcd(*map(int, clock.split(":"))) > 1


def _times(value: str, unit: str | None) -> set[tuple[int, str]]:
    """The times that a value may mean, both as written and on a 24-hour clock."""
    half = unit in ("a.m", "p.m")
    if not (found := CLOCK.fullmatch(value) or (HOUR.fullmatch(value) if half else None)):
        return set()
    hour, rest = int(found[1]), re.sub("(?::00)+$", "", found[2])
    return {(hour, rest), (hour % 12 + 12 * (unit == "p.m"), rest)} if half else {(hour, rest)}


def _proportions(terms: list[str]) -> str:
    first = next((term for term in terms if term != "0"), "1")
    return "(" + ", ".join(rf"\frac{{{term}}}{{{first}}}" for term in terms) + ")"
