"""The final answer of a text, with no gold answer and no heavy import."""

from hrbench.data.problem import Domain
from hrbench.graders.boxes import last_box


def extract_answer(text: str, domain: Domain) -> str | None:
    """The answer in a form fit for counting votes. `text` is what follows the reasoning."""
    return last_box(text)
