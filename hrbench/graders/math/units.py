"""Tells a unit after a number, which may be dropped, from words that change the number's value."""

import re

from hrbench.graders.math.statement import DOUBT

UNITS = {
    spelling: names.split()[0]
    for names in [
        "mm millimeter millimetre", "cm centimeter centimetre", "m meter metre", "km kilometer kilometre",
        "in inch inche", "ft foot feet", "yd yard", "mi mile", "g gram", "kg kilogram", "lb pound",
        "oz ounce", "s sec second", "min minute", "h hr hour", "day", "week", "month", "year", "cent",
        "dollar", "deg degree", "rad radian", "liter litre", "mph", "a.m am", "p.m pm",
    ]
    for spelling in names.split()
}  # fmt: skip
CLOSING_WORDS = re.compile(
    r"(?<=[^\s=,(+-])\s*(?:\\text\s*\{([^{}\d\\]*)\}|(?<=[\d}]) +([A-Za-z]{2,}[a-z ]*))(?:\^\{?[23]\}?)?$"
)
# What is counted or measured: a known unit, a plural, a name, a symbol or a word in another script.
NOUN = (
    rf"(?:{'|'.join(UNITS)}|[\w'-]+[^\Wsu]s|\w*men|\w*fish|people|children|unit"
    r"|[A-Z]\w*|[^\Waeiou]+|\S*[^\sa-zA-Z]\S*)"
)
LINK = r"(?:per|in|for|each|every|an?|at|on|by|with|after|upon|given|\w{2,}ing)"
# "Red apples", "years old", "cups of flour", "sheep" and "per day" are units.
# "Degrees below zero", "short of ten" and "doubled" are none.
UNIT = re.compile(
    rf"(?:(?!(?:to|of|and) )\S+ ){{0,2}}{NOUN}(?: \w+)?(?: (?:{LINK}|of|to|from|are|is|were) .*)?"
    rf"|\w+(?<!\w{{3}}ed)|(?:(?!and )\w+ )?{LINK} .*"
)
QUANTITY = re.compile(
    r"\b(?:dozens?|score|gross|grand|lakhs?|crores?|trillions?|tens|half|halves|thirds|quarters"
    r"|\w+[^n]ths|tenths|factorial|twice|below|pi|(?:sin|cos|tan|log|ln)[a-z]?)\b"
)
"""Numbers and operations that stand where a unit would."""


def split_unit(text: str) -> tuple[str, str | None]:
    """The text without its unit, and the unit's name if it is one that we can tell apart from others."""
    if not (found := CLOSING_WORDS.search(text)):
        return text, None
    value, words = text[: found.start()], (found[1] or found[2] or "").strip()
    if not is_unit(words):
        return text, None
    word = words.lower().removeprefix("square ").removeprefix("cubic ").removesuffix(".")
    unit = UNITS.get(word) or UNITS.get(word.removesuffix("s"))
    # Outside \text, a few letters after a number may be variables.
    return (text, None) if found[2] and not unit and len(words) < 4 else (value, unit)


def is_unit(words: str) -> bool:
    """Whether the words only say what a number counts."""
    # "5 times a day" is a count, and "5 times as many" a product.
    said = re.sub(rf"\btimes(?= {LINK}\b|$)", "", words.lower())
    # "5 more apples" answers "how many more", and "5 more than x" is another value.
    said = re.sub(r"^(?:more|fewer) (?!.*\b(?:than|or)\b)", "", said)
    altered = DOUBT.search(said) or QUANTITY.search(said)
    return not words or bool(UNIT.fullmatch(words) and not altered)
