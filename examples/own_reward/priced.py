"""A reward that puts a price on tokens, and charges it for a wrong answer too."""

from hrbench.api import Outcome


def priced(outcome: Outcome, price: float) -> float:
    """A correct answer earns 1, and as many tokens as Full-Think takes cost `price`."""
    return outcome.correct - price * outcome.tokens / outcome.full_think_tokens
