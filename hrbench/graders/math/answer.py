"""Finds the final answer of a math solution."""

import re

from hrbench.graders.boxes import Box, find_boxes

# What may stand between boxes that make up one answer, as in `\boxed{1}$ and $x = \boxed{2}`.
BETWEEN_BOXES = re.compile(
    r"(?:[\s$*,;]|\\[][(), ]|\\q?quad|\\text\{|\}|\b\w\s*="
    r"|\b(?:and|or|maybe|perhaps|possibly)\b|\. Or\b|\bit (?:could|might|may) (?:also )?be\b)*"
)
CONNECTIVE = re.compile(r"(?<!\\)[,;]|\b(?:and|[oO]r)\b")
STATEMENT = re.compile(
    r"(?P<firm>\b(?:final|correct|corrected|right|actual)\s+)?"
    r"\banswer\b[*_\"]*(?:\s+(?:is|should be|must be|would be|will be)\b[*\s]*:?|\s*[:=]|[ \t]*(?=\n))"
    r"|<answer>|^####(?= *-?[\d,.]+ *$)",
    re.IGNORECASE | re.MULTILINE,
)
SUPPOSED = re.compile(r"\b(?:if|whether|suppose|assume|assuming|unless)\b[^.,:\n]*$", re.IGNORECASE)
DOUBT = re.compile(
    r"\b(?:not|no|cannot|unable|if|maybe|perhaps|wait|let|need|try|first|next|check|least|most|between)\b|n't|\?",
    re.IGNORECASE,
)
LEADS_TO_VALUE = re.compile(r"is|are|was|be|equals?|gets?|gives?|obtain|has|have|of|so|thus|therefore|hence|")

SPAN = r"\$\$[^$]+\$\$|(?<!\\)\$(?:\\.|[^$\\\n])+\$(?!\d)|\\\((?:(?!\\[()]).)+\\\)|\\\[(?:(?!\\[][]).)+\\\]"
TOKEN = re.compile(rf"(?:{SPAN}|\S)+|\n", re.DOTALL)
MATHEMATICAL = re.compile(r"[\d\\$π√∞]|^[-+*/=<>^]+$")
SENTENCE_LENGTH = 600


def math_answer(text: str, *, cut_off: bool = False) -> str | None:
    """The last box or stated answer; failing both, the value that a finished text concludes with."""
    boxes = [box for box in find_boxes(text) if box.content != ""]
    statements = [
        statement
        for statement in STATEMENT.finditer(text, boxes[-1].end if boxes else 0)
        if not SUPPOSED.search(text[max(0, statement.start() - 60) : statement.start()])
    ]
    for statement in reversed(statements):
        rest = text[statement.end() : statement.end() + SENTENCE_LENGTH].split("</answer>")[0].lstrip("*_: ")
        sentence = _sentences(rest)[0]
        if not boxes:
            stated = _stated(sentence)
        else:
            # Only a firm statement of a bare value takes back a box; a heading with a summary does not.
            firm = statement["firm"] and not cut_off and not rest.startswith("\n")
            stated = _join(sentence) if firm and _values(sentence) == [(0, len(sentence))] else None
        if stated:
            return stated
    if boxes:
        return _boxed(text, boxes)
    return None if cut_off else _conclusion(text)


def _boxed(text: str, boxes: list[Box]) -> str | None:
    *earlier, last = boxes
    if last.content is None:
        # A model that repeats itself to the cap keeps its answer; one that had begun another does not.
        begun = text[last.start :].rstrip()
        if not earlier or not text.startswith(begun, earlier[-1].start) or earlier[-1].content is None:
            return None
        last = earlier.pop()
    parts = [last.content]
    for box in reversed(earlier):
        gap = text[box.end : last.start]
        if len(gap) > 60 or not BETWEEN_BOXES.fullmatch(gap) or not CONNECTIVE.search(gap):
            break
        parts.insert(0, box.content)
        last = box
    return ", ".join(dict.fromkeys(filter(None, parts)))


def _stated(sentence: list[str]) -> str | None:
    if not (values := _values(sentence)):
        return _join(sentence) if len(sentence) <= 2 else None
    start, end = values[0]
    return None if DOUBT.search(" ".join(sentence[:start])) else _join(sentence[start:end])


def _conclusion(text: str) -> str | None:
    sentences = _sentences(text.rstrip()[-SENTENCE_LENGTH:])
    sentence = sentences[-1]
    if not (values := _values(sentence)):
        return _join(sentence) if len(sentences) == len(sentence) == 1 else None
    if DOUBT.search(" ".join(sentence)) or not (values[-1][1] == len(sentence) or sentence[-1].endswith(".")):
        return None
    for start, end in reversed(values):
        before = sentence[start - 1].strip(",:").lower() if start else ""
        if LEADS_TO_VALUE.fullmatch(before) or sentence[start].startswith("**") or len(values) == 1:
            return _join(sentence[start:end])
    return None


def _sentences(text: str) -> list[list[str]]:
    """Sentences as lists of words, in which a formula between delimiters is one word."""
    sentences: list[list[str]] = [[]]
    for token in TOKEN.findall(text):
        if token != "\n":
            sentences[-1].append(token)
        if token == "\n" or token.rstrip("*$").endswith((".", "?")):
            sentences.append([])
    return [sentence for sentence in sentences if sentence] or [[]]


def _values(words: list[str]) -> list[tuple[int, int]]:
    """Where each run of mathematics starts and ends. `3 or 8` is one run, so that a hedge stays whole."""
    marks = "".join(map(_mark, words))
    return [run.span() for run in re.finditer(r"(?:v(?=o))?[mo](?:[mo]|(?<=o)v|v(?=o)|c+(?=m|vo))*", marks)]


def _mark(word: str) -> str:
    """An operator, other mathematics, a variable, a connective or a plain word."""
    if MATHEMATICAL.search(word):
        return "m" if word.strip("-+*/=<>^") else "o"
    if re.fullmatch(r"[A-Za-z][.,]?", word):
        return "v"
    return "c" if word.strip("(,") in ("and", "or", "maybe", "perhaps", "possibly") else "w"


def _join(words: list[str]) -> str | None:
    """None if the words break off inside a formula."""
    text = " ".join(words).replace("**", "")
    text = text.strip(' .,;:"}' if text.startswith('"') else " .,;:").removeprefix("* ")
    unclosed = len(re.findall(r"\$\$|(?<!\\)\$", text)) % 2 and not re.fullmatch(r"\$[\d,.]+", text)
    return None if not text or unclosed or text[-1] in "=+-/^" else text
