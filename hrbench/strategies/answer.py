"""What a strategy returns."""

from dataclasses import dataclass

from hrbench.models.reply import Reply


@dataclass(frozen=True)
class Answer:
    reply: Reply
    """The reply that is graded."""
    decision: str
    """The branch that was taken, such as `no_think` or `escalated`."""
