"""Splits a raw response of unknown origin into its reasoning and its answer."""

import re

from hrbench.graders.grade import Output

OPENS = (
    r"<(?:seed:)?think(?:ing)?>|◁think▷|\[THINK\]|<\|channel>thought"
    r"|<\|channel\|>analysis|\Aanalysis(?=[A-Z])"
)
CLOSES = (
    r"</(?:seed:)?think(?:ing)?>|◁/think▷|\[/THINK\]|<channel\|>"
    r"|<\|channel\|>final[^<]*(?:<\|constrain\|>[^<]*)?<\|message\|>|assistantfinal"
)
SPECIAL_TOKENS = r"<[|\uff5c][\w▁]+[|\uff5c]>|<seed:eos>|</s>|<turn\|>|<end_of_turn>"
BUDGET_NOTE = r"<seed:cot_budget_reflect>[^<]*</seed:cot_budget_reflect>"
MARKER = re.compile("|".join([CLOSES, OPENS, SPECIAL_TOKENS, BUDGET_NOTE]))


def split_response(response: str, *, cut_off: bool = False) -> Output:
    """The opening marker may have been in the prompt. One that is never closed means a cut-off."""
    answer, *unfinished = re.split(OPENS, re.split(CLOSES, response)[-1], maxsplit=1)
    return Output(without_markers(answer), response, cut_off or bool(unfinished))


def without_markers(text: str) -> str:
    return MARKER.sub("\n", text)
