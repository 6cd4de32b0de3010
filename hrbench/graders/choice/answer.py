"""Finds the option that a text chooses: the last of its firmest claims, unless that one hedges."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from hrbench.graders.boxes import find_boxes
from hrbench.graders.choice.options import MARKED, REJECTION, Options, plain
from hrbench.graders.wording import RETRACTION, Stance, plain_prose, stance

NOUN = r"(?:answer|option|choice|letter)"
STATEMENT = re.compile(
    r"(?:\banswer(?: choice| option)?"
    rf"|\b(?:correct|right|best|final|closest|likely|appropriate|my|selected|chosen) (?:{NOUN}|one))"
    r"(?: (?:to|for|among|from|here)\b[^.:\n]{0,60}?)?"
    r"(?:,? (?:is|would be|should be|must be|will be|has to be|seems to be|appears to be|remains)\b ?:?"
    r"| ?[:=\u2013\u2014→-]| ?(?=\n))"
    r"|\b(?:I|we)(?:'ll|'d|'m| am| will| would)? (?:choose|pick|select|opt for"
    r"|(?:going to )?go(?:ing)? (?:with|for))\b"
    r"|\bchange my answer to\b|<answer>"
    # Looser words state a choice only if a label ends their sentence.
    r"|\b(?:(?:\A|(?:I think|I believe|actually|rather|wait),? )it(?: is|'s| must be| should be)|I meant"
    r"|I(?:'d| would) say|\Ago with|correction:)(?= \(?\w\)?(?:[.!\n]|$))",
    re.IGNORECASE,
)
PRAISED = re.compile(
    rf"(?:\b{NOUN} \(?(\w)\)?|\((\w)\)|(?-i:\b([A-Z])))(?: \([^()\n]{{1,60}}\))? (?:is|must be|would be) "
    r"(?:therefore |thus )?"
    rf"(?:(?:the|my) (?:only )?(?:correct|right|best|final) {NOUN}|(?:the|final) answer"
    r"|my (?:answer|choice|pick)"
    r"|(?:correct|right))"
    r"(?= ?(?:[^\w ]|$)| (?:because|since|as|and|here|given|among|to th(?:e|is) question)\b)",
    re.IGNORECASE,
)
# A question may ask which statement is false, or which compound does not react.
DENIED = r"(?:\b(?:not|cannot|incorrect|false)|n't)\b"
ODD_ONE_OUT = re.compile(
    rf"\b[Tt]he(?: (?!I |we )[\w-]+){{0,8}} ?{DENIED}(?: [\w-]+){{0,8}} is:? "
    rf"(?:{NOUN} |statement )?\(?([A-Z])\)?[.!]? ?$"
    rf"|\b([A-Z])\)? is the(?: only)?(?: \w+ that(?: \w+)?)? ?{DENIED}(?! {NOUN})",
    re.MULTILINE,
)
# Words that lead up to an option, and words that say that an option is the right one.
LEADS = re.compile(
    r"(?:\b(?:is|be|it's|so|thus|therefore|hence|leaves|leaving|gives|giving|matche[sd]|matching|want"
    r"|choose|select"
    r"|pick|supports?|with|namely|i\.e\.|(?:given|listed|shown|found|described|stated) (?:in|by|as)"
    r"|(?:correspond|point|lead|close|near|equal)\w* to)(?: (?:us with|only|therefore|thus|then"
    r"|clearly))?[,:]?"
    r"|[→⇒=]|^\W*(?:result|conclusion|verdict|selection|choice|option|ans|final):) \(?$",
    re.IGNORECASE,
)
FITS = re.compile(
    r"(?: \([^()]*\)|, [^,]*,)? (?:alone |best |correctly )?(?:fits|matches|satisfies|meets|agrees|works"
    r"|holds|remains"
    r"|survives|wins|follows|is what|[\w ]* best|(?<=best )\w+|(?<=correctly )\w+|it is\b|(?:(?:is|seems"
    r"|looks) (?:the )?|the )(?:only |most )?"
    r"(?:correct|right|true|best|closest|consistent|one|option|choice|answer|left|accurate|valid"
    r"|appropriate|(?<=most )(?:plausible|likely|probable|suitable|reasonable)))\b"
)
SPARES = re.compile(
    r"\b(?:(?:rules? out|eliminat|exclud)\w* )?(?:all\b|every)[\w ]* (?:except|but) $", re.IGNORECASE
)
VISITS = re.compile(
    r"\b(?:let|look|consider|check|examine|next|now|start|test|try|turn|about|see|for)\b", re.IGNORECASE
)
UNMARKED = re.compile(r"(?<![\w°(-])(?<!\d )[A-Z](?=[.!]?$)|(?<![\w°(-])(?<!\d )[A-Z](?= [a-z])")
ABOUT_CHOOSING = re.compile(
    rf"\b(?:{NOUN}|ans|final|correct|true|right|best|closest|statement|match|leav(?:es|ing)|only|choose"
    r"|select|pick"
    r"|except|it(?: is|'s| must be| has to be))\b|^\W*(?:so|thus|therefore|hence),?(?: .* is)? \w\W*$",
    re.IGNORECASE,
)
UNDECIDED = re.compile(
    r"\b(?:cannot|can't|unable to|not able to|need more \w+ to) (?:decide|choose|tell)\b", re.IGNORECASE
)
SENTENCE = re.compile(r"(?:i\.e\.|[^.!?;\n]|\.(?=\S))+[.!?]?")
CLAUSE = re.compile(r",? (?=(?:so|because|since|but|which|while|whereas|leaving)\b)|, (?=(?:and|as|not)\b)")
ALONE = re.compile(rf"(?:(?:therefore|so|thus|hence),? )?(?:{NOUN} )?(\(\w\)|[A-Z]|^\d)\.?", re.IGNORECASE)
LABELLED = re.compile(
    r"(?P<style>[-#>• ]*+(?:[Oo]ption |[Cc]hoice )?\(?)(?P<label>[A-Z]|\d|[a-z](?=\)))"
    r"(?P<mark>[).:]+(?: |$)| [-\u2013\u2014] (?=.*(?<!\\)\b[A-Za-z]{2})| ?\u2014| (?=\()|\)?, (?=because"
    r"|since|as))"
)
PART = re.compile(
    r"(?:^[-#>• ]*+|(?<=[.!?:;,] )(?:and )?|(?P<word>\b(?:[Pp]art|For) ))"
    r"\(?(?P<label>[a-h]|(?<=art \()[A-H])\)"
    r"(?(word)|(?![.,]| is (?:not|the|too|(?:in)?correct|right|wrong|true|false)\b))",
    re.MULTILINE,
)
OBJECTION = re.compile(
    r"\b(?:but|however|yet|(?:al)?though|might|could|second|next|another)\b", re.IGNORECASE
)
BOXED = "answer="
"""The text that replaces a box. A boxed choice counts even under a condition, if no other does."""
REACH = 400
CLAIMS = 200
"""How many of a reply's last claims are read, since a model that loops may make thousands."""


class _Weight(IntEnum):
    MENTION = 0
    ASIDE = 1
    POINTER = 2
    LINE = 3
    STATEMENT = 4


class _Claim(NamedTuple):
    position: int
    weight: _Weight
    words: str


def choice_answer(
    text: str, options: Sequence[str] = (), *, numbered: bool = False, cut_off: bool = False
) -> str | None:
    """The chosen option's letter. An option may be named by its label or quoted in full."""
    offered = Options(options, numbered)
    text = plain(_spell_out_bold(_spell_out_boxes(plain_prose(text), offered)))
    text = _without_parts(text, offered)
    claims = [*_statements(text), *([] if cut_off else [*_lines(text), *_pointers(text, offered)])]
    standing, chosen = None, set[str]()
    for claim in sorted(claims):
        # A weaker claim, such as a remark on another option, counts only once the firmer is taken back.
        weaker = standing and claim.weight < standing.weight
        if (
            standing
            and weaker
            and not (
                claim.weight > _Weight.MENTION and RETRACTION.search(text, standing.position, claim.position)
            )
        ):
            continue
        if letters := offered.named_by(claim.words):
            standing, chosen = claim, letters
    return chosen.pop() or None if len(chosen) == 1 else None


def _spell_out_boxes(text: str, options: Options) -> str:
    """Turn each box that holds a choice into a statement. A boxed formula is not one."""
    pieces: list[str] = []
    position = 0
    for box in find_boxes(text)[-CLAIMS:]:
        if box.start < position or not box.content:
            continue
        gap, position = text[position : box.start], box.end
        if choice := _boxed_choice(box.content[:REACH], options):
            joined = pieces and re.fullmatch(r"[,/]|,? ?(?:or|and)", plain(gap).strip())
            pieces += [gap, choice if joined else f" {BOXED} {choice}"]
        else:
            pieces += [gap, f"formula {box.content}"]
    return "".join(pieces) + text[position:]


def _boxed_choice(content: str, options: Options) -> str | None:
    words = plain(content).strip()
    if len(words) == 1 and words.isalpha():
        # What follows a box in its sentence must not make a word of its letter.
        return f"{words})"
    if options.letter_of_text(words) or re.match(r"\(\w\)|\w(?:$|[).:,/](?!\d)| or | and )", words):
        return words
    if found := re.match(r"([A-Z])(?: ?([-\u2013\u2014]) | ?(?=\()| )(?=[\w(\\-])", words):
        rest = words[found.end() :]
        # In a formula the letter is a factor or a term, with neither its own type nor words after it.
        in_type = re.match(r"[^A-Z]*\\(?:text\w*|mathbf|mathrm)\{ ?[A-Z] ?\}(?:\\[ ;]|\\q?quad|~| )", content)
        before_words = "\\text" in content and re.match(r"(?:\([^()]*?)?(?:an? )?[A-Za-z]{2,}", rest)
        apart = found[2] or "(" in rest[0] or not re.match(r"[^A-Z]*\\text\w*\{[A-Z] \w", content)
        if (
            (in_type and not re.match(r"\\(?!d?frac|sqrt)", rest))
            or (before_words and apart)
            or options.letter_of_text(rest.strip("()")) == found[1]
        ):
            return f"({found[1]}) {rest}"
    return words if MARKED.search(words) else None


def _spell_out_bold(text: str) -> str:
    """A bold letter becomes a label in brackets, and a bold line a heading."""
    text = re.sub(r"(?m)^\*\*(?=[^*\n]++\*\*\W{0,3}$)", "# **", text)
    return re.sub(r"(?<![(\w])\*\*([A-Z])(?:[.):]?\*\*(?![\w)-])|[.):](?= ))", r"(\1)", text)


def _without_parts(text: str, options: Options) -> str:
    """Drop the labels of a question's parts: a run from "(a)" on, or one whose line breaks off."""
    parts: list[re.Match[str]] = []
    for found in PART.finditer(text):
        label, item = found["label"].upper(), text[found.end() : found.end() + REACH].split("\n")[0]
        stated = not item.strip() and text.endswith(": ", 0, found.start())
        if ord(label) - ord("A") == len(parts) and not stated and options.letter_of_text(item) != label:
            parts.append(found)
    if len(parts) == 1 and not parts[0]["word"]:
        parts = []
    for part in reversed(parts):
        text = f"{text[: part.start()]}Part: {text[part.end() :]}"
    last = text.rstrip().rpartition("\n")[2]
    broken = re.fullmatch(r"[-#>• ]*\(?[a-h]\)(.*(?: [A-Za-z]+){3})", last[:REACH])
    if broken and not options.letter_of_text(broken[1]):
        return f"{text.rstrip().removesuffix(last)}Part:{last[broken.start(1) :]}"
    return text


def _statements(text: str) -> Iterator[_Claim]:
    found = [
        (match, _Weight.STATEMENT, words)
        for match in list(STATEMENT.finditer(text))[-CLAIMS:]
        if not _is_list(words := text[match.end() : match.end() + REACH])
    ]
    found += [
        # A text that goes through the options calls several true; that alone overrules no statement.
        (match, _Weight.STATEMENT if re.search("the |my ", match[0]) else _Weight.LINE, f"({label})")
        for match in list(PRAISED.finditer(text))[-CLAIMS:]
        if (label := match[1] or match[2] or match[3])
        and not re.search(r"\b(?:or|and|nor) $", text[max(0, match.start() - 5) : match.start()])
    ]
    if len(odd := list(ODD_ONE_OUT.finditer(text, max(0, len(text) - REACH)))) == 1:
        found.append((odd[0], _Weight.ASIDE, f"({odd[0][1] or odd[0][2]})"))
    for match, weight, words in found:
        held = stance(text, *match.span())
        if held >= Stance.QUALIFIED:
            yield _Claim(match.start(), weight if held is Stance.ASSERTED else _Weight.ASIDE, words)
        elif match[0] == BOXED or (held is Stance.MENTIONED and not _is_disputed(text, match.start())):
            yield _Claim(match.start(), _Weight.MENTION, words)


def _is_disputed(text: str, position: int) -> bool:
    """Whether the sentence at a position, or one that goes on from it, speaks against its answer."""
    before = re.split(r"[.\n]", text[max(0, position - REACH) : position])[-1]
    after = re.split(r"[.\n](?!\s*(?:It|That|This|But|However)\b)", text[position : position + REACH])[0]
    return bool(REJECTION.search(before + after) or OBJECTION.search(before + after))


def _is_list(words: str) -> bool:
    """Whether the next lines go through the options from the first."""
    return bool(re.match(r" ?\n\s*+([-#•( ]*+)A([).:]).*\n\s*+\1B\2", words))


def _lines(text: str) -> Iterator[_Claim]:
    """Claims from a first or last line that starts with a choice and is not in a list of the options."""
    lines = [line.strip() for line in text.split("\n") if line.strip(" #-")]
    labelled = [(place, found) for place, line in enumerate(lines) if (found := LABELLED.match(line))]
    for place in {0, len(lines) - 1} if lines else ():
        line, position = lines[place][:REACH], text.rfind(lines[place]) if place else 0
        if alone := ALONE.fullmatch(line.strip(" #")):
            yield _Claim(position, _Weight.LINE, alone[1])
        elif own := LABELLED.match(line):
            peers = [
                found["label"]
                for other, found in labelled
                if other != place
                and (found["style"], found["mark"]) == (own["style"], own["mark"])
                and found["label"].isdecimal() == own["label"].isdecimal()
            ]
            # A list runs in order, so a line that breaks the order is a choice.
            listed = peers and (peers[-1] < own["label"] if place else own["label"] < peers[0])
            explained = not place and re.search(r"(?i)\bothers?\b|\bwhy not\b|\brest\b", "".join(lines[1:2]))
            verdict = CLAUSE.split(line[own.end() :])[0]
            alone_labelled = (
                len(labelled) == 1
                and own["mark"][0] in ")."
                and not re.search("wrong|exclud|rule. out|elimin|incorrect", verdict)
            )
            if (not listed or (explained and not LABELLED.match(lines[1]))) and (
                alone_labelled or not REJECTION.search(verdict)
            ):
                # A closing remark on another option does not undo an opening choice.
                weight = _Weight.POINTER if place else _Weight.LINE
                yield _Claim(position, weight, f"({own['label']}) {line[own.end() :]}")
        elif len(lines) == 1 and not MARKED.search(line):
            yield _Claim(0, _Weight.ASIDE, line if len(line.split()) == 1 else f"= {line}")
    for refusal in UNDECIDED.finditer(text, max(0, len(text) - REACH)):
        yield _Claim(refusal.start(), _Weight.POINTER, "none")


def _pointers(text: str, options: Options) -> Iterator[_Claim]:
    """Claims from closing clauses that lead up to an option or say that it fits."""
    for sentence in SENTENCE.finditer(text, max(0, len(text.rstrip()) - REACH)):
        start = sentence.start()
        for clause in CLAUSE.split(sentence[0]):
            start = text.index(clause, start)
            label = MARKED.search(clause) or (ABOUT_CHOOSING.search(clause) and _unmarked(clause))
            if not label or not _favours(
                clause[: label.start()], clause[label.end() :], marked=label.re is MARKED
            ):
                continue
            position = start + label.start()
            objection = re.match(r",? but\b", text[start + len(clause) : sentence.end()])
            if stance(text, position, position) is Stance.ASSERTED and not objection:
                words = re.sub(
                    r"^(?i:(?:statement|answer|option) )?([A-Z])\b\)?", r"(\1)", clause[label.start() :]
                )
                yield _Claim(position, _Weight.POINTER, "none" if len(options.marked(clause)) > 1 else words)


def _favours(before: str, after: str, *, marked: bool) -> bool:
    """Whether the words on the two sides of a label speak for its option."""
    if REJECTION.search(after) or REJECTION.search(SPARES.sub("", before)):
        return False
    if FITS.match(after) or re.search(r"(?i)\bonly $", before):
        return True
    if re.match(r" (?:is|are|has|does|can|would|gives|\w+s (?:the|an?))\b", after):
        return False
    closes = before.strip(" -#") and not after.strip(" .!)") and not VISITS.search(before)
    # After a noun a bare letter is part of a name, as in "vitamin B".
    return bool(
        (closes and (marked or re.search(r"(?:,|except|but|by|on) $", before))) or LEADS.search(before)
    )


def _unmarked(clause: str) -> re.Match[str] | None:
    """The clause's bare capital letter, if it has only one that could be a label."""
    found = [each for each in UNMARKED.finditer(clause) if each[0] not in "AI" or _is_label(clause, each)]
    return found[-1] if len({each[0] for each in found}) == 1 else None


def _is_label(clause: str, letter: re.Match[str]) -> bool:
    rest = clause[letter.end() :]
    return not rest.strip(".!") or bool(letter[0] == "A" and (FITS.match(rest) or rest.startswith(" or ")))
