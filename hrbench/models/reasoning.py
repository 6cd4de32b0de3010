"""How one model marks its reasoning."""

import re
from dataclasses import dataclass

from hrbench.graders.markers import Split, split_reply


@dataclass(frozen=True)
class Markers:
    open: str = "<think>"
    close: str = "</think>"
    closing: str = "\n</think>\n\n"
    """The text that is appended to end the reasoning by force."""
    answer_header: str | None = None
    """A regular expression, for formats in which only text under such a header is the answer."""

    def opened_by(self, prompt: str) -> bool:
        return prompt.rstrip().endswith(self.open)

    def split(self, text: str, *, opened: bool | None) -> Split:
        """Splits a reply. `opened` says whether the prompt ended in the opening marker, if known.

        Without `opened`, a reply that was cut off would look like a direct answer.
        """
        opens, closes = re.escape(self.open), re.escape(self.close)
        return split_reply(text, opens, closes, opened=opened, header=self.answer_header)
