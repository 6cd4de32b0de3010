"""The words that the report and the manual define, which are written in `glossary.yaml`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ruamel.yaml import YAML


@dataclass(frozen=True)
class Term:
    name: str
    meaning: str
    forms: str = ""
    """A regular expression for the term in running text, if its name and plural are not enough."""

    def is_in(self, text: str) -> bool:
        forms = self.forms or f"(?i:{re.escape(self.name)}s?)"
        return bool(re.search(rf"(?<![\w-])(?:{forms})(?![\w-])", text))


class Definitions:
    """Hands out each term once, for the first text that uses it."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self._left = list(terms)

    def first_used_in(self, html: str) -> list[Term]:
        """The terms that this HTML is the first to use, not counting quoted replies and prompts."""
        text = re.sub(r"(?s)<pre.*?</pre>|<code.*?</code>|<[^>]*>", " ", html)
        found = [term for term in self._left if term.is_in(text)]
        self._left = [term for term in self._left if term not in found]
        return found


@cache
def groups() -> dict[str, list[Term]]:
    """The terms under each heading of the manual's glossary."""
    words = YAML(typ="safe").load(Path(__file__).with_suffix(".yaml"))
    return {
        title: [Term(name, meaning, words["forms"].get(name, "")) for name, meaning in group.items()]
        for title, group in words["groups"].items()
    }


def terms() -> list[Term]:
    return [term for group in groups().values() for term in group]
