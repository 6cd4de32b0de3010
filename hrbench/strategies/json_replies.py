"""Reads the JSON that a prompt asked a model for."""

import json
import re
from typing import Any


def first_object(text: str) -> dict[str, Any]:
    """Parses the first span in braces as JSON. The result is empty if there is none or it is invalid."""
    span = re.search(r"\{[^{}]*\}", text)
    try:
        return dict(json.loads(span[0])) if span else {}
    except (ValueError, RecursionError):
        return {}
