"""Splits a reply into its reasoning and its answer, for a run and for `hrbench grade` alike."""

import re
from dataclasses import dataclass
from functools import cache

from hrbench.graders.grade import Output
from hrbench.graders.wording import RETRACTION

OPENS = (
    r"<(?:seed:)?think(?:ing)?>|◁think▷|\[THINK\]|<\|channel>thought"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis|\Aanalysis(?=[A-Z])"
)
CLOSES = (
    r"</(?:seed:)?think(?:ing)?>|◁/think▷|\[/THINK\]|<channel\|>"
    r"|<\|channel\|>final[^<]*(?:<\|constrain\|>[^<]*)?<\|message\|>|assistantfinal"
)
SPECIAL_TOKENS = (
    r"<[|\uff5c][\w▁]+[|\uff5c]>|<seed:eos>|</s>|<turn\|>|<end_of_turn>"
    r"|<seed:cot_budget_reflect>[^<]*</seed:cot_budget_reflect>"
)
MARKER = re.compile("|".join([CLOSES, OPENS, SPECIAL_TOKENS]))
# A special token in quotes is a string in a program.
SPECIAL = re.compile(rf"(?:{SPECIAL_TOKENS})(?!['\"])")
TOKEN_BOX = re.compile(r"<\|begin_of_box\|>(.{0,2000}?)<\|(?:end|(begin))_of_box\|>", re.DOTALL)
MAY_ANSWER = re.compile(r"[\d\\`$]|\b[A-HJ]\b|[Aa]nswer|\bno\b|not\b|答案|选")


@dataclass(frozen=True)
class Split:
    reasoning: str
    answer: str
    thinking: bool
    """Whether the text ends inside the reasoning."""


def split_reply(
    text: str, opens: str, closes: str, *, opened: bool | None, header: str | None = None
) -> Split:
    """Splits a reply at its reasoning markers. The markers and the `header` are regular expressions.

    `opened` says whether the prompt opened the reasoning, and is None if that is not known.
    """
    anywhere, outside, closing = _patterns(opens, closes)
    reasoning: list[str] = []
    answer: list[str] = []
    position, thinking = 0, bool(opened)
    if start := re.match(rf"\s*+(?:{opens})", text):
        position, thinking = start.end(), True
    closed_twice = False
    while True:
        if thinking:
            marker = closing.search(text, position)
        elif marker := anywhere.search(text, position):
            # Telling a quoted marker from a real one is slow, and most answers have neither.
            marker = next((found for found in outside.finditer(text, position) if not found["quoted"]), None)
        part = text[position : marker.start() if marker else None]
        stray = bool(not thinking and marker and marker["close"])
        if thinking or (stray and opened is None and not position):
            reasoning.append(part.strip())
            stray = False
        elif visible := _visible(part, header):
            if closed_twice:
                # What seemed to be the answer was more reasoning.
                reasoning += answer
                answer = []
            elif reasoning and reasoning[-1] and (MAY_ANSWER.search(visible) or RETRACTION.search(visible)):
                # The model thought again, and answers anew. A mere farewell would replace nothing.
                answer = []
            answer.append(visible)
            closed_twice = False
        if not marker:
            return Split("\n".join(filter(None, reasoning)), "\n".join(answer), thinking)
        closed_twice |= stray
        position, thinking = marker.end(), not thinking and not marker["close"]


def split_response(response: str, *, cut_off: bool = False) -> Output:
    """Splits a response by any model family's markers. Unclosed reasoning counts as a cut-off."""
    split = split_reply(response, OPENS, CLOSES, opened=None)
    return Output(without_special_tokens(split.answer).strip(), response, cut_off or split.thinking)


def without_markers(text: str) -> str:
    return MARKER.sub("\n", text)


def without_special_tokens(text: str) -> str:
    """Removes special tokens, and turns GLM's pair of tokens around an answer into a box."""
    return SPECIAL.sub("\n", TOKEN_BOX.sub(lambda box: box[0] if box[2] else rf"\boxed{{{box[1]}}}", text))


@cache
def _patterns(opens: str, closes: str) -> tuple[re.Pattern[str], ...]:
    """Patterns for any marker, for real or quoted markers outside the reasoning, and for its end."""
    marker = f"(?:{opens}|{closes})"
    in_program = rf"```[^\n`]*+\n(?:[^`\n]++|(?!```|\n{marker})[`\n])*+```(?!\w)"
    in_quotes = rf"(?<![^\s(\[=,])r?(?P<quote>['\"`]){marker}[^\n]{{0,80}}?(?P=quote)"
    in_sentence = rf"\b(?:[Tt]he|an?|tag) {marker} (?=[a-z])"
    return (
        re.compile(marker),
        re.compile(rf"(?P<quoted>{in_program}|{in_quotes}|{in_sentence})|(?P<close>{closes})|{opens}"),
        re.compile(closes),
    )


def _visible(text: str, header: str | None) -> str:
    if header:
        found = re.search(header, text)
        text = text[found.end() :] if found else ""
    return text.strip() if SPECIAL.sub("", text).strip() else ""
