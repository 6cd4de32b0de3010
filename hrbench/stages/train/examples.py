"""The training example that one problem's graded rollouts give, and the rules that choose among them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hrbench.base.digests import OPTIONAL

Tokens = Sequence[int]

MOST_CUT_OFF = 0.9
"""Above this share of rollouts cut off, training would learn the cap and not the task."""


@dataclass(frozen=True)
class Rollout:
    target: Tokens
    """What the trained role would have to write to bring this outcome about."""
    correct: bool
    tokens: int
    """The cost of the whole outcome, second passes included."""
    cut_off: bool = False


@dataclass(frozen=True)
class Example:
    problem_id: str
    full_think_tokens: float
    full_think_accuracy: float
    """The mean accuracy of the problem's Full-Think rollouts, as `full_think_tokens` is their length."""
    cut_off_share: float
    prompt: Tokens = ()
    chosen: Tokens | None = None
    rejected: Tokens | None = None
    features: Sequence[tuple[Sequence[float], bool]] | None = field(default=None, metadata=OPTIONAL)
    """For a scorer, each rollout's features and whether it is right."""


def choose(rollouts: Sequence[Rollout]) -> Rollout | None:
    """The shortest correct rollout that was not cut off, since a cut-off would teach never to stop."""
    usable = [rollout for rollout in rollouts if rollout.correct and not rollout.cut_off]
    return min(usable, key=lambda rollout: rollout.tokens, default=None)


def reject(rollouts: Sequence[Rollout], chosen: Rollout) -> Rollout | None:
    """DPO's rejected rollout, as in HRBench: the first wrong one, or else the longest if it is longer.

    A rollout with the chosen one's target is skipped, since a pair of equal halves teaches nothing.
    """
    others = [rollout for rollout in rollouts if rollout.target != chosen.target]
    longer = [rollout for rollout in others if rollout.tokens > chosen.tokens]
    wrong = (rollout for rollout in others if not rollout.correct)
    return next(wrong, max(longer, key=lambda rollout: rollout.tokens, default=None))
