"""Compares what a program printed or returned with what a test expects."""

import json
import math
import re
from decimal import Decimal
from typing import Any

INTEGER = re.compile(r"[-+]?\d+", re.ASCII)
NUMBER = re.compile(r"[-+]?(?:\d{1,999}(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3})?", re.ASCII)


def same_text(expected: str, printed: str) -> bool:
    """Compares outputs as the paper's authors do: exactly, apart from outer whitespace."""
    return expected.strip() == printed.replace("\r\n", "\n").strip()


def same_lines(expected: str, printed: str, tolerance: float) -> bool:
    wanted, got = expected.strip().split("\n"), printed.strip().split("\n")
    return len(wanted) == len(got) and all(
        a == b or _same_words(a.split(), b.split(), tolerance) for a, b in zip(wanted, got, strict=True)
    )


def same_json(expected: str, returned: str, tolerance: float) -> bool:
    try:
        return _same_value(json.loads(expected), json.loads(returned), tolerance)
    except (ValueError, OverflowError, RecursionError):
        return False


def _same_words(wanted: list[str], got: list[str], tolerance: float) -> bool:
    return len(wanted) == len(got) and all(
        a == b or _same_number(a, b, tolerance) for a, b in zip(wanted, got, strict=True)
    )


def _same_number(wanted: str, got: str, tolerance: float) -> bool:
    if not NUMBER.fullmatch(wanted) or not NUMBER.fullmatch(got):
        return False
    if INTEGER.fullmatch(wanted):
        # Integers have no tolerance, and 007 may be a string of digits. 5.0 for 5 is the same value.
        return not INTEGER.fullmatch(got) and Decimal(wanted) == Decimal(got)
    return abs(Decimal(got) - Decimal(wanted)) <= Decimal(str(tolerance)) * max(
        Decimal(1), abs(Decimal(wanted))
    )


def _same_value(wanted: Any, got: Any, tolerance: float) -> bool:
    match wanted, got:
        case float(), float() | int():
            return math.isclose(wanted, got, rel_tol=tolerance, abs_tol=tolerance)
        case list(), list():
            return len(wanted) == len(got) and all(
                _same_value(a, b, tolerance) for a, b in zip(wanted, got, strict=True)
            )
        case dict(), dict():
            return wanted.keys() == got.keys() and all(
                _same_value(wanted[k], got[k], tolerance) for k in wanted
            )
    return bool(wanted == got)
