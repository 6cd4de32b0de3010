"""Finds the option that a text chooses: the last one stated, unless that statement hedges."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import ascii_uppercase as LETTERS

from hrbench.graders.boxes import find_boxes
from hrbench.graders.math.notation import canonical

NOUN = r"(?:answer|option|choice|letter)"
STATEMENT = re.compile(
    r"(?:\banswer(?: choice| option)?"
    rf"|\b(?:correct|right|best|final|closest|likely|appropriate|my|selected|chosen) (?:{NOUN}|one))"
    r"(?: (?:to|for|among|from|here)\b[^.:\n]{0,60}?)?"
    r"(?:,? (?:is|would be|should be|must be|will be|seems to be|appears to be)\b ?:?"
    r"| ?[:=\u2013\u2014→-]| ?(?=\n))"
    r"|\b(?:I|we)(?:'ll|'d| will| would)? (?:choose|pick|select|go with)\b|\bchange my answer to\b"
    r"|<answer>|答案[是为]?"
    # Looser words state a choice only if a label ends their sentence.
    r"|\b(?:(?:I think|I believe|actually|rather),? it(?: is|'s| must be| should be)|I meant|I'd say"
    r"|correction:)(?= \(?\w\)?(?:[.!\n]|$))",
    re.IGNORECASE,
)
PRAISED = re.compile(
    rf"(?:\b{NOUN} \(?(\w)\)?|\((\w)\)|(?-i:\b([A-Z]))) is (?:therefore |thus )?"
    rf"(?:the (?:only )?(?:correct|right|best|final) {NOUN}|the answer|(?:correct|right)(?=[.!\n]|$))"
    r"(?! (?:only|if|when|for)\b)",
    re.IGNORECASE,
)
POINTED_AT = re.compile(
    rf"\b(?:corresponds? to|matches|which is|it is|it's|so|thus|therefore|hence),? {NOUN}\b", re.I
)
FILLER = re.compile(
    r"(?:[\s:✅✔✓👉→➡\ufe0f]|(?<=\n)> |\b(?:option|choice|letter|therefore|thus|clearly|indeed|actually"
    r"|definitely|most likely|likely|probably|either|still|then)\b,?)*",
    re.IGNORECASE,
)
LABEL = re.compile(
    r"(?P<open>[(\[] ?)?(?P<label>[A-Za-z]|\d\d?)(?!\w|['\u2019/^-]\w\w|[.,^]\d)(?P<close> ?[)\]])?"
)
# "A" and "I" are also words, and are labels only before what could not follow those words.
PROSE = re.compile(
    r" (?!(?:because|since|as|and|or|is|which|with|given|based|due|for|but|not|only|here)\b)[a-z]|'\w"
)
OTHER = (
    r"(?:(?:option|choice|maybe|perhaps|possibly|else|also),? )*[(\[]?(?P<other>[A-Z]|\d(?=\)))\b(?!-)[)\]]?"
)
ALTERNATIVES = [
    re.compile(rf" ?(?:/|&|and/or) ?{OTHER}"),
    re.compile(rf"(?:, ?| and |, and ){OTHER}(?= ?(?:[.,\n]|$|and\b|or\b))"),
    re.compile(
        rf"(?:(?!\b(?:not|than|unlike|because|since|as|which)\b)[^.\n]){{0,80}}?\b(?:or|OR),? {OTHER}"
    ),
]
RETRACTION = re.compile(r"\b(?:wait|actually|sorry|mistake|correction|on reflection)\b", re.IGNORECASE)
REFUSAL = re.compile(r"\(?(?:none|neither|not (?:listed|among|one)|unknown|unclear)\b", re.IGNORECASE)
SUPPOSED = re.compile(
    r"(?:\b(?:if|whether|suppose|assume|assuming|unless)|(?:\bnot|n't) (?:true|think|sure|believe|mean))"
    r"(?: that)?(?: the| my)?(?: correct| right| final)? $|\b(?:tempting|wrong|incorrect) $",
    re.IGNORECASE,
)
MARKUP = re.compile(
    r"\\(?:text\w*|math\w+|mbox|boxed|fbox|left|right)\b|\\[][()]|[*$`\"{}]|(?<!\w)_+|_+(?!\w)"
)
ALONE = re.compile(rf"(?:(?:therefore|so|thus|hence),? )?(?:{NOUN} )?(\(\w\)|[A-Z]|^\d)\.?", re.IGNORECASE)
REACH = 400


@dataclass(frozen=True)
class _Question:
    options: Sequence[str]
    numbered: bool

    def letter(self, label: str) -> str | None:
        letters = LETTERS[: len(self.options) or 10]
        if label.isdecimal():
            return letters[int(label) - 1] if self.numbered and 0 < int(label) <= len(letters) else None
        return label.upper() if label.upper() in letters else None

    def letter_of_text(self, text: str) -> str | None:
        if not self.options or not (wanted := _comparable(text)):
            return None
        found = [index for index, option in enumerate(self.options) if _comparable(option) == wanted]
        return LETTERS[found[0]] if len(found) == 1 else None


def choice_answer(
    text: str, options: Sequence[str] = (), *, numbered: bool = False, cut_off: bool = False
) -> str | None:
    """The chosen option's letter. An option may be named by its label or quoted in full."""
    question = _Question(options, numbered)
    plain = _plain(_spell_out_boxes(text, question))
    for claims in (_statements(plain), *([] if cut_off else [_bare_lines(plain), _hints(plain)])):
        for claim in claims:
            if chosen := _chosen(claim, question):
                return None if len(chosen) > 1 else chosen.pop() or None
    return None


def _spell_out_boxes(text: str, question: _Question) -> str:
    """Turn each box that holds a choice into a statement. A boxed formula is not one."""
    pieces: list[str] = []
    position = 0
    for box in find_boxes(text):
        if box.start < position or not box.content:
            continue
        content = _plain(box.content).strip()
        is_choice = re.match(r"(?:[Oo]ption )?(?:\(\w\)|\w(?:$|[).:,/](?!\d)| or | and ))", content)
        if is_choice or question.letter_of_text(content):
            gap = text[position : box.start]
            joined = pieces and re.fullmatch(r"\s*(?:,|/|,? ?or|and)\s*", _plain(gap))
            pieces += [gap, box.content if joined else f" answer: {box.content}"]
            # What follows a box in its sentence does not make a word of its letter.
            pieces.append(")" if len(content) == 1 and content.isalpha() else "")
            position = box.end
    return "".join(pieces) + text[position:]


def _statements(text: str) -> Iterator[str]:
    """What follows each statement of an answer, from the last to the first."""
    found = [(match.start(), text[match.end() : match.end() + REACH]) for match in STATEMENT.finditer(text)]
    found += [
        (match.start(), f"({match[1] or match[2] or match[3]})")
        for match in PRAISED.finditer(text)
        if not re.search(r"\b(?:or|and|nor) $", text[max(0, match.start() - 5) : match.start()])
        # A text that goes through the options calls several true; that alone overrules no statement.
        and (not found or "the " in match[0] or RETRACTION.search(text[found[-1][0] : match.start()]))
    ]
    for start, claim in sorted(found, reverse=True):
        if not SUPPOSED.search(text[max(0, start - 40) : start]):
            yield claim


def _bare_lines(text: str) -> Iterator[str]:
    """A first or last line that is a choice and little else, unless it belongs to a list of the options."""
    lines = [line.strip(" #") for line in text.split("\n") if line.strip()]
    labelled = [line for line in lines if re.match(r"\(?\w[).:](?: |$)", line)]
    for line in lines[-1:] + lines[:1]:
        if alone := ALONE.fullmatch(line):
            yield alone[1]
        elif labelled == [line] or (len(lines) == 1 and len(line.split()) == 1):
            yield line
        elif len(lines) == 1:
            yield f"= {line}"


def _hints(text: str) -> Iterator[str]:
    ending = text.rstrip()[-REACH:]
    for match in reversed(list(POINTED_AT.finditer(ending))):
        if not re.match(r" \(?\w\)? (?:is|does|can|fails|would)", ending[match.end() :]):
            yield ending[match.end() :]


def _chosen(claim: str, question: _Question) -> set[str]:
    """The letters that a claim offers: none if it is no choice, and the empty string if it refuses."""
    claim = claim[_end(FILLER, claim) :]
    line = claim.split("\n")[0].split("</answer>")[0].removeprefix("= ")
    quoted = question.letter_of_text(line) or question.letter_of_text(line.split(". ")[0])
    label = LABEL.match(claim)
    letter = label and question.letter(label["label"])
    if not label or not letter or (quoted and not label["close"] and len(line.strip(" .")) > 1):
        return {quoted} if quoted else {""} if REFUSAL.match(claim) else set()
    rest = claim[label.end() :]
    if not label["close"]:
        if quoted and label["label"].isdecimal():
            return {quoted}
        if not label["label"].isupper() and not re.match(r" ?(?:[.,:\n<]|$|or\b)", rest):
            return set()
        if letter in "AI" and PROSE.match(rest):
            return set()
    if rest.startswith("?"):
        return set()
    if question.options:
        # The option's own text may hold an "or".
        own = _plain(question.options[LETTERS.index(letter)])
        rest = re.sub(rf"^[ .:,-]*{re.escape(own)}", "", rest, flags=re.IGNORECASE)
    others = [question.letter(found["other"]) for pattern in ALTERNATIVES if (found := pattern.match(rest))]
    return {letter, *filter(None, others)}


def _end(pattern: re.Pattern[str], text: str) -> int:
    found = pattern.match(text)
    return found.end() if found else 0


def _plain(text: str) -> str:
    text = text.replace("\N{FULLWIDTH COLON}", ":").replace("\r", "")
    return re.sub(r"(?:[^\S\n]|\\[ ,;]|\\q?quad)+", " ", MARKUP.sub("", text))


def _comparable(text: str) -> str:
    return canonical(_plain(text).strip(" .").casefold())
