"""Splits an output into reasoning and answer."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Split:
    reasoning: str
    answer: str
    thinking: bool
    """Whether the text ends inside the reasoning."""


@dataclass(frozen=True)
class Markers:
    open: str = "<think>"
    close: str = "</think>"
    closing: str = "\n</think>\n\n"
    """What is appended to end the reasoning by force."""
    answer_header: str | None = None
    """A regular expression, for formats in which only text under such a header is the answer."""

    def opened_by(self, prompt: str) -> bool:
        return prompt.rstrip().endswith(self.open)

    def split(self, text: str, *, opened: bool) -> Split:
        """`opened` says that the prompt ended in the opening marker.

        Without it, a reply that was cut off would look like a direct answer.
        """
        start = text.lstrip()
        if not (opened or start.startswith(self.open)):
            return Split("", self._answer(text), thinking=False)
        reasoning, closed, rest = start.removeprefix(self.open).partition(self.close)
        return Split(reasoning.strip(), self._answer(rest), thinking=not closed)

    def _answer(self, text: str) -> str:
        if self.answer_header is None:
            return text.strip()
        header = re.search(self.answer_header, text)
        return text[header.end() :].strip() if header else ""
