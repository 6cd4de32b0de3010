"""What a GRPO reward is given, and the reward that a recipe has unless it names another."""

from dataclasses import dataclass

from hrbench.models.reply import Reply


@dataclass(frozen=True)
class Outcome:
    """What came of one run of the strategy on a training problem."""

    correct: bool
    tokens: int
    """Of all the strategy's calls, a router's and a dropped draft's included."""
    full_think_tokens: float
    """The mean of the base model's Full-Think rollouts on this problem."""
    decision: str
    """The branch that the strategy took, such as `no_think` or `escalated`."""
    reply: Reply
    """The one that was graded."""


def efficiency_reward(outcome: Outcome, alpha: float = 1.0, beta: float = 0.5) -> float:
    """HRBench's, with its weights: saving tokens against Full-Think pays, but only with a correct answer."""
    return outcome.correct * (alpha + beta * max(0.0, 1 - outcome.tokens / outcome.full_think_tokens))
