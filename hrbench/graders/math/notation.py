"""Strips notation from an answer, and settles the comparisons that need no algebra."""

import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction

from hrbench.graders.math.colons import colon_pairs
from hrbench.graders.math.plain_text import as_latex
from hrbench.graders.math.statement import bare_value, is_value
from hrbench.graders.math.units import split_unit
from hrbench.graders.wording import HAN, plain_prose

ANSWER_LENGTH = 2000
"""The longest answer that is parsed. No gold answer comes near it, and longer ones waste time."""
BRACED = r"\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}"
SYMBOLS = {
    "\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{FRACTION SLASH}": "/", "÷": "/", "€": "", "£": "",
    "\N{MULTIPLICATION SIGN}": r"\times ", "·": r"\cdot ", "±": r"\pm ", "°": r"^\circ ", "π": r"\pi ",
    "≤": r"\le ", "≥": r"\ge ", "≠": r"\ne ", "≈": r"\approx ", "∈": r"\in ", "\N{UNION}": r"\cup ",
    "∞": r"\infty ", "∅": r"\emptyset ",
}  # fmt: skip
# Rules that remove typesetting. Names and comments are read after these rules and before `REWRITES`.
TYPESETTING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        # The spacing after a matrix's row, as in `\\[4pt]`.
        (r"(?<=\\\\)\s*\[\s*-?[\d.]+\s*(?:pt|ex|em|mm|cm)\s*\]", ""),
        (r"\\?\$|(?<!\\)\\[][()]|\\(?:display|text)style|\\(?:left|right|[bB]igg?[lr]?)(?![a-zA-Z])\.?", ""),
        (r"\\color\{\w+\}\s*" + BRACED, r"\1"),
        (r"\\(?:mathbf|boldsymbol|bm|mathit|mathsf|mathtt|underline|boxed)\s*" + BRACED, r"\1"),
        (r"\\(?:text(?:bf|it|rm|normal|sf|tt)|mbox|mathrm)\b", r"\\text"),
        (r"^\s*\\text\{(?![^{}]*\b(?:not|no|if|wrong|incorrect)\b)[^{}\d]*(?: is:?|:)\s*\}", ""),
        (r"\{:\}|\\colon|\u2236", ":"),
        (r"\\[dtc](frac|binom)", r"\\\1"),
        (r"\\varnothing|^\\\{\s*\\\}$", r"\\emptyset"),
        (r"(?<=\d)(?:\{,\}|,\\!\s*|\\,|\\ )(?=\d{3}(?!\d))", ""),
        (r"(?<!\\)\\[,;: ]|\\q?quad|~|\s+", " "),
        (r"\\!", ""),
        (r" +", " "),
        (r"(?<=\d) (?=\d{3}(?![\d/]))", ""),
        (r"\\frac(\d)(\d)", r"\\frac{\1}{\2}"),
    ]
]
REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\^\s*(?:\\circ|\{\s*\\circ\s*\})|\\degree\b", ""),
        (r"^\s*\\text\{([^{}]*\d[^{}]*)\}\s*$", r"\1"),
        (r"(?i)^ ?(\d\d?(?::\d\d)+|\d\d? ) ?([ap])\.?m\.? ?$", r"\1\\text{ \2.m}"),
        (rf"(?<=[\d}}]) ({HAN}[^\d\\{{}}]*)$", r"\\text{ \1}"),
        (r"(?<=\d)(?:\^\{?)?(?:\\text\{(?:st|nd|rd|th)\}|(?:st|nd|rd|th)\b)\}?(?=[ a-z]*$)", ""),
        (r"\\text\s*\{\s*(?:percent|\\?%)\s*\}|\bpercent\b|\\%", "%"),
        (r"(\\text\{[^{}]*\w) (?:and|or) \}", r"\1},"),
        # \text around a number, a single letter or a connective is only typesetting.
        (r"\\text\s*\{\s*([-\d.,/]+|[ei]|and|or)\s*\}", r" \1 "),
        (r"(?:,\s*)?\b(?:and|or)\b(?![^{}]*\})", ","),
        (r"\\(frac|sqrt)\s*(\w)", r"\\\1{\2}"),
        (r"(\\frac\{[^{}]*\})\s*(\w)", r"\1{\2}"),
        (r"^\s*(-?\d+) +(\d+)/(\d+)\s*$", r"\1\\frac{\2}{\3}"),
        (r"^\s*(-?\d+(?:\.\d+)?)[eE]([-+]?\d+)\s*$", r"\1 \\times 10^{\2}"),
        # A set given by a condition is compared as that condition.
        (r"^\s*\\\{\s*[a-z]\s*(?:\\in\s*\\mathbb\{R\}\s*)?(?:\||\\mid|:)(.*)\\\}\s*$", r"\1"),
    ]
]
REPEATING = re.compile(r"(?<!\d)(\d*+)\.(\d{0,50})\\(?:overline|bar)\{(\d{1,50})\}")
DROPPED = re.compile(r"\\[lc]?dots|\.\.\.|'")
"""Marks that math-verify removes, though they change the meaning."""
THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?![\d,])")
BASE = re.compile(r"\(?([A-F.]*+\d[\dA-F.]*+)\)?_\{?(\d+)\}?")
RATIONAL = re.compile(r"([-+]?)(?:(\d*\.?\d+)|\\frac\{(-?\d+)\}\{([1-9]\d*)\}|(\d+)/([1-9]\d*))")
RATIONAL_LENGTH = 1000
"""The longest number that is read exactly. Python refuses to convert a few thousand digits."""


@dataclass(frozen=True)
class Notation:
    value: str
    unit: str | None = None
    """The unit's name, if it is one that we can tell apart from others."""
    base: str | None = None
    percent: bool = False


def read_notation(answer: str) -> Notation:
    text = as_latex(_without_typesetting(answer))
    for pattern, replacement in REWRITES:
        text = pattern.sub(replacement, text)
    text = text.strip().removesuffix(".").strip()
    if whole := re.fullmatch(r"\\text\s*\{([^{}]*)\}", text):
        text = whole[1].strip().removesuffix(".")
    # `x \approx 3` gives a value; `\sqrt{2} \approx 1.41` only comments on one.
    exact, _, rounded = text.partition(r"\approx")
    is_name = re.fullmatch(r"\s*(?:[A-Za-z]+|\\text\{[^{}\d]*\}|\\theta|\\angle \w+)\s*", exact)
    text = (rounded if is_name and rounded else exact or rounded).strip()
    text, unit = split_unit(text)
    # Items of a list may each have a unit.
    text = re.sub(r"(?<![^,])[^,]++(?=,)", lambda item: split_unit(item[0].rstrip())[0], text)
    if not re.search(r"[][()]|\\\{", text):
        text = THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    text = re.sub(r"(?<![\d.:])0+(?=\d)", "", text)
    text = REPEATING.sub(_repeating_as_fraction, text)
    if number := BASE.fullmatch(text):
        return Notation(number[1], base=number[2])
    return Notation(text.removesuffix("%").strip(), unit, percent=text.endswith("%"))


def pairs_to_compare(gold: str, answer: str) -> list[tuple[str, str]]:
    """The pairs of gold and answer values to compare. The answer is right if any pair is equal."""
    if len(answer) > ANSWER_LENGTH + len(gold):
        return []
    a, b = read_notation(gold), read_notation(answer)
    if canonical(a.value) != canonical(b.value) and is_value(_without_typesetting(gold)):
        b = read_notation(bare_value(_without_typesetting(answer)) or "")
    if not b.value or (a.unit and b.unit and a.unit != b.unit) or (a.base and b.base and a.base != b.base):
        return []
    if (pairs := colon_pairs(a.value, b.value, (a.unit, b.unit))) is not None:
        return pairs
    pairs = [(a.value, b.value)]
    # "What percent ...?" may be answered 25, 25% or 1/4.
    if a.percent != b.percent:
        pairs.append((_share(a), _share(b)))
    return pairs


def plainly_equal(gold: str, answer: str) -> bool | None:
    """Compares two values without algebra, and returns None if only algebra can decide."""
    if canonical(gold) == canonical(answer):
        return True
    a, b = _rational(gold), _rational(answer)
    if a is not None and b is not None:
        # A decimal may be a rounding of the other value, unless both have as many places.
        places = {len(value.partition(".")[2]) for value in (gold, answer)}
        return None if len(places) > 1 and a.denominator > 1 and b.denominator > 1 else False
    if bool(DROPPED.search(gold)) != bool(DROPPED.search(answer)):
        return False
    # math-verify takes a set for the tuple that lists it in the same order.
    if {value[:1] + value[-1:] for value in (gold, answer)} == {"()", "\\}"} and r"\{" in (
        gold[:2],
        answer[:2],
    ):
        return None if "cup" in gold + answer else False
    # As products of variables, "tan" and "ant" would be equal.
    return False if re.fullmatch(r"[A-Za-z]{4,}|yes|no|odd", gold) else None


def canonical(value: str) -> str:
    """One spelling for values that are plainly the same."""
    if (number := _rational(value)) is not None:
        return str(number)
    if letter := re.fullmatch(r"\(([A-Za-z])\)", value):
        return letter[1]
    value = re.sub(r"(?<=\d) +(?=\d)", "\0", value).replace(" ", "").replace("\0", " ")
    return value.lower() if re.fullmatch(r"[A-Za-z]{2,}", value) else value


def _without_typesetting(text: str) -> str:
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", r"^{\g<0>}", text)
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text)
    text = unicodedata.normalize("NFKC", plain_prose(text)).translate(str.maketrans(SYMBOLS))
    for pattern, replacement in TYPESETTING:
        text = pattern.sub(replacement, text)
    return text


def _repeating_as_fraction(decimal: re.Match[str]) -> str:
    whole, fixed, period = decimal.groups()
    numerator = int(whole + fixed + period) - int(whole + fixed or "0")
    return rf"\frac{{{numerator}}}{{{'9' * len(period)}{'0' * len(fixed)}}}"


def _share(notation: Notation) -> str:
    if not notation.percent:
        return notation.value
    number = _rational(notation.value)
    return rf"\frac{{{notation.value}}}{{100}}" if number is None else str(number / 100)


def _rational(value: str) -> Fraction | None:
    found = len(value) <= RATIONAL_LENGTH and RATIONAL.fullmatch(value)
    if not found:
        return None
    sign, *terms = found.groups()
    number = Fraction("/".join(filter(None, terms)))
    return -number if sign == "-" else number
