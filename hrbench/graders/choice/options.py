"""Reads which options a few words name, by label or by text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase as LETTERS

from hrbench.graders.math.notation import canonical
from hrbench.graders.wording import plain_prose

FILLER = re.compile(
    r"(?:[\s:#>•✅✔✓👉→➡\ufe0f'“\u2018「]|(?<=\n)- |\b(?:option|choice|letter|therefore|thus|clearly|indeed"
    r"|actually|definitely|most likely|likely|probably|either|still|then"
    r"|not \(?\w\)?(?:,[^,.\n]*)?,? but(?: rather)?)\b,?)*+",
    re.IGNORECASE,
)
LABEL = re.compile(
    r"(?P<open>[(\[] ?)?(?P<label>[A-Za-z]|\d\d?)(?!\w|['/^-]\w\w|[.,^]\d)(?P<close> ?[)\]]|['”」](?!\w))?"
)
# A label that cannot be a word or a variable, wherever it stands.
MARKED = re.compile(
    r"\b(?i:option|choice|answer|statement) \(?(?P<named>[A-Z]|\d)(?![\w-]|\.\d)\)?"
    r"|(?<!\S)\(?(?P<bracketed>[A-Z])\)"
)
# "A" and "I" are also words, and are labels only before what could not follow those words.
PROSE = re.compile(
    r" (?!(?:because|since|as|and|or|is|which|with|given|based|due|for|but|not|only|here)\b)[a-z]|'\w"
)
OTHER = (
    r"(?:(?:option|choice|maybe|perhaps|possibly|else|also),? )*"
    r"[(\[']?(?P<other>[A-Z]|\d(?=\)))\b(?!-)[)\]']?"
)
ALTERNATIVES = [
    re.compile(rf" ?(?:/|&|and/or) ?{OTHER}"),
    re.compile(rf"(?:, ?| and |, and ){OTHER}(?= ?(?:[.,\n]|$|and\b|or\b))"),
    re.compile(
        rf"(?:(?!\b(?:not|than|unlike|because|since|as|which)\b)[^.\n]){{0,80}}?\b(?:or|OR),? {OTHER}"
    ),
]
REFUSAL = re.compile(r"\(?(?:none|neither|not (?:listed|among|one)|unknown|unclear)\b", re.IGNORECASE)
REJECTION = re.compile(
    r"\b(?:not|no|never|cannot|neither|nor|none|wrong\w*|incorrect\w*|false|invalid|fails?|rules? out"
    r"|ruled out"
    r"|eliminat\w+|exclud\w+|reject\w*|discard\w*|except|unlike|than|too|tempting|trap|distractor|mistake\w*"
    r"|error|forget\w*|ignor\w+|neglect\w*|unlikely|impossible|violat\w+|contradict\w*|between|whether"
    r"|least|worst|doubt|at first|I first|initially|so is|students?|people)\b"
    r"|n't|[?❌✗✘]",
    re.IGNORECASE,
)
MARKUP = re.compile(
    r"\\(?:text\w*|math\w+|mbox|boxed|fbox|left|right|displaystyle)\b|\\[][()]|[*$`\"{}]"
    r"|(?<!\w)_++|(?<!_)_++(?!\w)"
)


@dataclass(frozen=True)
class Options:
    texts: Sequence[str]
    numbered: bool

    def letter(self, label: str) -> str | None:
        letters = tuple(LETTERS[: len(self.texts) or 10])
        if label.isdecimal():
            return letters[int(label) - 1] if self.numbered and 0 < int(label) <= len(letters) else None
        return label.upper() if label.upper() in letters else None

    def letter_of_text(self, text: str) -> str | None:
        if not self.texts or not (wanted := _comparable(text)):
            return None
        found = [index for index, option in enumerate(self._comparable) if option == wanted]
        return LETTERS[found[0]] if len(found) == 1 else None

    def marked(self, text: str) -> set[str]:
        labels = (found["named"] or found["bracketed"] for found in MARKED.finditer(text))
        return set(filter(None, map(self.letter, labels)))

    def named_by(self, claim: str) -> set[str]:
        """The letters that a claim offers: none if it is no choice, and the empty string if it refuses."""
        filler = FILLER.match(claim)
        claim = claim[filler.end() if filler else 0 :]
        line = claim.split("\n")[0].split("</answer>")[0].removeprefix("= ")
        sentence = line.split(". ")[0]
        quoted = self.letter_of_text(line) or self.letter_of_text(sentence)
        label = LABEL.match(claim)
        letter = label and self.letter(label["label"])
        if not label or not letter or (quoted and not label["close"] and len(line.strip(" .")) > 1):
            return {quoted} if quoted else {""} if REFUSAL.match(claim) else self._after_text(sentence)
        rest = claim[label.end() :]
        if not label["close"]:
            if quoted and label["label"].isdecimal():
                return {quoted}
            is_word = not label["label"].isupper() and not re.match(r" ?(?:[.,:\n<]|$|or\b)", rest)
            if is_word or (letter in "AI" and PROSE.match(rest)):
                return self._after_text(sentence)
        if rest.startswith("?"):
            return set()
        if self.texts:
            # The option's own text may hold an "or".
            own = plain(self.texts[LETTERS.index(letter)])
            rest = re.sub(rf"^[ .:,-]*{re.escape(own)}", "", rest, flags=re.IGNORECASE)
        others = [self.letter(found["other"]) for pattern in ALTERNATIVES if (found := pattern.match(rest))]
        return {letter, *filter(None, others)}

    def _after_text(self, sentence: str) -> set[str]:
        """The options named by a label that ends the sentence, as in "4.2 eV (option B)"."""
        marks = list(MARKED.finditer(sentence))
        if not marks or sentence[marks[-1].end() :].strip(" .)]"):
            return set()
        text = re.sub(r"(?:which is|i\.e\.)?[ ,(]*$", "", sentence[: marks[0].start()]).strip(" ,")
        quoted = self.letter_of_text(text)
        if not quoted and REJECTION.search(sentence):
            return set()
        return (letters := self.marked(sentence)) and letters | set(quoted or "")

    @cached_property
    def _comparable(self) -> list[str]:
        return [_comparable(plain_prose(text)) for text in self.texts]


def plain(text: str) -> str:
    return re.sub(r"(?:[^\S\n]|\\[ ,;:!]|\\q?quad|~)+", " ", MARKUP.sub("", text))


def _comparable(text: str) -> str:
    return canonical(plain(text).strip(" .").casefold())
