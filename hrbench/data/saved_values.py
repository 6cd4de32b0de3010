"""Reads a value or a list that pandas, NumPy or a spreadsheet has saved as text."""

import re

_QUOTED = r"""b?'(?:[^'\\]|\\.)*+'|b?"(?:[^"\\]|\\.)*+\""""
_ITEM = re.compile(
    rf"(?:(?:np\.\w+|Decimal)\()?({_QUOTED}|-?\d++(?:\.\d*+)?(?:e[+-]?\d++)?|nan|None)\)?", re.DOTALL
)
_LIST = re.compile(
    rf"(?:array\()?[\[({{]+\s*(?P<items>(?:{_ITEM.pattern}[\s,]*+)*+)[\])}}]*(?:,\s*dtype=[^()]+\))?",
    re.DOTALL,
)
_ESCAPE = re.compile(r"""\\([\\'"]|n(?![a-z])|u[\da-f]{4}|xa0)""")
"""The escapes to undo. Others are left, since a typed list may hold \\frac with one backslash."""
_MARKED_AS_TEXT = re.compile(r"""'([^']+)|="([^"]+)"|`([^`]+)`|\*\*([^*]+)\*\*""")


def saved_list(text: str) -> list[str] | None:
    """The items of `['a', 'b']`, of NumPy's `['a' 'b']` and of their like. None if it is no such list."""
    found = _LIST.fullmatch(text.strip())
    return [_unquoted(item) for item in _ITEM.findall(found["items"])] if found else None


def saved_value(text: str) -> str:
    """The plain value inside `'4'`, `np.int64(4)`, a spreadsheet's `="4"` and similar wrappers."""
    text = text.strip()
    if (found := _ITEM.fullmatch(text)) and text.endswith(")") == (found.start(1) > 0):
        return _unquoted(found[1]).strip()
    if found := _MARKED_AS_TEXT.fullmatch(text):
        return found[found.lastindex or 0].strip()
    return text


def _unquoted(item: str) -> str:
    if item[-1] not in "'\"":
        return item
    return _ESCAPE.sub(lambda found: found[0].encode().decode("unicode_escape"), item.removeprefix("b")[1:-1])
