"""Takes the value out of an answer that also names it, works it out or comments on it."""

import re
from fractions import Fraction

TEXT = re.compile(r"\\text\s*\{([^{}]*)\}")
BRACKET = re.compile(r"\\begin|\\end|[][(){}]")
RELATION = re.compile(
    r"=|\\equiv\b|\\in(?![a-z])|\b(?:is|are|was|were|equals|has|have|(?:need|take|cost)s)\b|(?<=[a-z]{3}) ?:"
)
BETWEEN_ITEMS = re.compile(r"(?:, ?)?\b(?:or|and(?! [a-z]{3})|(?<![a-z]{3} )and)\b|;|,(?!\d{3}(?!\d))")
ROUNDED = re.compile(r"(-?\d*\.(\d+)) ?(\\[lc]?dots|\.\.\.?|\\?%)?")
INEQUALITY = re.compile(r"[<>!]=|[<>]|\\(?:[lg]eq?(?:slant)?|neq?|[lg]t|not(?:in)?)(?![a-z])")
DOUBT = re.compile(
    r"\b(?:or|not|no|never|if|unless|otherwise|else|maybe|perhaps|possibly|probably|wrong|incorrect|but"
    r"|than|at (?:least|most)|more|less|fewer|plus|minus|times|negative|squared|cubed"
    r"|hundreds?|thousands?|[mb]illions?)\b|\?"
)
CIRCUMSTANCE = re.compile(r"\b(?:(?:attained|achieved|reached) )?(?:when|at|where|since|because|for)\b")
RESTATES = re.compile(r"\s*(?:=|\\approx|i\.e\.,?|that is,?|about|approx(?:imately|\.)?|exactly)\s*")
UNIT = re.compile(r"\^\s*\{?\\circ|%|(?<![\\a-zA-Z])(?!sqrt|pi\b)[a-zA-Z]{2,}")
NUMBER = re.compile(r"\s*(-?\d*\.?\d+)(?:/([1-9]\d*))?\s*|\s*\\frac\{(-?\d+)\}\{([1-9]\d*)\}\s*")
OPERATION = re.compile(r"\\(?:frac|sqrt|cdot|times|div|pi|ln|log(?:_\{?\d+\}?)?)(?![a-z])|(?<=\d) x (?=\d)")
UNKNOWN = re.compile(
    r"\\(?:alpha|beta|gamma|theta|phi|lambda)|\\angle ?[A-Z]+|[A-Z]{2}(?![A-Z^])"
    r"|(?<![A-Za-z])[a-df-hj-zA-Z](?![A-Za-z])(?:_\w|_\{\w+\})?"
)
CALCULATION = re.compile(r"[-+*/^\d. (){}[\]|!ei]*")
# One symbol, its magnitude, or a function's value.
NAME = re.compile(rf"\|?({UNKNOWN.pattern})(?:\^\{{?(?:\*|-1)\}}?)?(?:\((?:(?!\1[^(]).)*\))?\|?|[A-Z]_.+")


def is_value(answer: str) -> bool:
    """True if the answer is a bare value, and not an equation, a condition or a sentence."""
    return not RELATION.search(_top_level(words := _words(answer))) and not INEQUALITY.search(words)


def bare_value(answer: str) -> str | None:
    """The value that an answer settles on, or None: `AB = 3 + 4 = 7 (in cm)` is 7. Lists go by item."""
    words = _words(answer)
    text = _without_circumstance(_without_gloss(re.sub(r" ?, (i\.e\..*|that is\b.*)", r" (\1)", words)))
    if text == words and not RELATION.search(_top_level(text)):
        return answer
    values = [_value(item) for item in _split(text, BETWEEN_ITEMS)]
    return ", ".join(filter(None, values)) if all(values) else None


def _value(item: str) -> str | None:
    *names, value = _split(item, RELATION)
    name = " ".join(names)
    top = _top_level(name)
    if DOUBT.search(top) or INEQUALITY.search(top) or _is_unsolved(names):
        return None
    if names and (rounded := ROUNDED.fullmatch(value)) and (exact := _number(names[-1])):
        # `1/3 = 0.333` means the fraction.
        error = abs(exact * (100 if value.endswith("%") else 1) - Fraction(rounded[1]))
        return names[-1] if 0 < error * 10 ** len(rounded[2]) < 1 else value
    if r"\equiv" in item:
        value = re.sub(r"\(? ?(?:\\[pb]?mod|\bmod)(?![a-z]).*", "", value)
    # The closing words go back into \text, where any word is read as a unit.
    return re.sub(
        r"(?<=[\d}]) ([a-z]{2,}(?: [a-z]+)*)(?=(?:\^\{?\d\}?)?$)", r"\\text{ \1}", _without_gloss(value)
    )


def _is_unsolved(names: list[str]) -> bool:
    """Whether the sides before a value only calculate with one unknown, as `2x` does, and none names it."""
    sides = [OPERATION.sub("+", name) for name in names]
    calculates = all(
        CALCULATION.fullmatch(UNKNOWN.sub("", side)) and not NAME.fullmatch(side) for side in sides
    )
    return calculates and len(set(UNKNOWN.findall(" ".join(sides)))) == 1


def _without_gloss(text: str) -> str:
    """Drops a final parenthesis that has words or restates the value. That of `3 (4)` stays."""
    found = re.search(r"(?:(?<=[^-+*/=,(^ ]) |(?<=[\d}])(?=\((?:=|\\approx)))\((-*)\)$", _top_level(text))
    if not found or not re.search(r"\d|\\pi", value := text[: found.start()]):
        return text
    if re.search(r"\b(?:and|or)$", value):
        return text
    gloss = text[found.start(1) : found.end(1)]
    restates = RESTATES.match(gloss) or re.match(r" ?or ", gloss)
    gloss = gloss[restates.end() :] if restates else gloss
    first, second = _number(_split(value, RELATION)[-1]), _number(gloss)
    if first is not None and second is not None:
        rounded = restates and not re.search("or|=", restates[0])
        places = len(gloss.strip().partition(".")[2])
        same = first == second and value.strip() != gloss.strip()
        return value if same or ((rounded or places > 1) and abs(first - second) * 10**places < 1) else text
    if DOUBT.search(gloss) or (restates and "or" in restates[0]):
        return text
    # A second number in the same unit is a second answer.
    units = {unit.removesuffix("s") for unit in UNIT.findall(gloss)}
    repeated = re.match(r" ?\d", gloss) and units & {unit.removesuffix("s") for unit in UNIT.findall(value)}
    converted = UNIT.search(_split(value, RELATION)[-1]) and re.search(r"\\pi|\\frac|\.\d", gloss)
    return value if restates or ((units or converted) and not repeated) else text


def _without_circumstance(text: str) -> str:
    """Drops a clause such as `at x = 3` after a value. An answer with several such cases stays whole."""
    value, *clauses = _split(text, CIRCUMSTANCE)
    settled = re.search(r"\d|\\pi", _split(value, RELATION)[-1])
    if len(clauses) != 1 or not settled or DOUBT.search(text[len(value) :]):
        return text
    return value.rstrip(", ")


def _number(text: str) -> Fraction | None:
    if not (found := NUMBER.fullmatch(text)):
        return None
    return Fraction(found[1] or found[3]) / int(found[2] or found[4] or 1)


def _words(answer: str) -> str:
    return " ".join(TEXT.sub(r" \1 ", answer).split()).replace(" ^", "^").removesuffix(".").strip()


def _split(text: str, separator: re.Pattern[str]) -> list[str]:
    edges = [0, *(edge for found in separator.finditer(_top_level(text)) for edge in found.span()), len(text)]
    return [text[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _top_level(text: str) -> str:
    """The text with everything between brackets replaced by dashes."""
    pieces, depth, position = [], 0, 0
    for bracket in BRACKET.finditer(text):
        between, position = text[position : bracket.start()], bracket.end()
        pieces.append("-" * len(between) if depth else between)
        opens = bracket[0] in ("(", "[", "{", r"\begin")
        outer = depth if opens else max(0, depth - 1)
        pieces.append("-" * len(bracket[0]) if outer else bracket[0])
        depth = outer + opens
    return "".join(pieces) + text[position:]
