"""Headings and numbers as people type them, whatever kind of file holds them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Self

_GROUPED = re.compile(r"([1-9]\d{0,2}(?P<mark>[.,'\s])\d{3}(?:(?P=mark)\d{3})*)((?!(?P=mark))[.,]\d+)?")
_UNGROUPED = re.compile(r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d{1,2})?", re.IGNORECASE)
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
"""A number such as 1,234 or 1.234, whose mark may be a decimal mark or a thousands separator."""


@lru_cache(maxsize=1024)
def column_name(heading: str) -> str:
    """Normalises a heading, so that `Problem ID`, in bold too, becomes `problem_id`."""
    return re.sub(r"[\s_-]+", "_", heading.strip().strip("*").casefold())


@dataclass(frozen=True)
class DecimalMarks:
    """The decimal marks that a table is known to use."""

    point: bool = False
    comma: bool = False

    @classmethod
    def shown_by(cls, cells: Iterable[str]) -> Self:
        """Infers the notation from the unambiguous numbers in the cells, such as 47,6 or 1,234.5."""
        marks = set()
        for cell in cells:
            for digits in re.findall(r"(?<!\d)\d*+(?:[.,]\d+)+", cell):
                last = re.findall("[.,]", digits)[-1]
                if digits.count(last) == 1 and not _EITHER.fullmatch(digits):
                    marks.add(last)
        return cls("." in marks, "," in marks)

    def read(self, text: str, *, thousands: bool) -> Decimal:
        """Parses an unsigned number, or raises a ValueError that gives the remedy.

        `thousands` says whether a number of this kind is ever large enough to be written in groups.
        """
        if _EITHER.fullmatch(text):
            whole, rest = re.split("[.,]", text)
            if "." in text and (not thousands or (self.point and not self.comma)):
                return Decimal(text)
            if "," in text and thousands and not self.comma:
                return Decimal(whole + rest)
            if "," in text and not thousands and self.comma:
                return Decimal(f"{whole}.{rest}")
            raise ValueError(
                f"Its mark could be for thousands or for decimals. Write {whole}{rest} or {whole}.{rest}0."
            )
        if thousands and (grouped := _GROUPED.fullmatch(text)):
            return Decimal(re.sub(r"\D", "", grouped[1]) + (grouped[3] or "").replace(",", "."))
        if _UNGROUPED.fullmatch(text) and (self.comma or "," not in text):
            return Decimal(text.replace(",", "."))
        raise ValueError("Write it in digits, with a decimal point and no other mark.")


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
