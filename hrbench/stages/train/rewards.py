"""The rewards of the external methods' GRPO recipes."""

from collections.abc import Mapping, Sequence

Metrics = Sequence[Mapping[str, float]]
"""What each step of a training logged."""


def earned_nothing(metrics: Metrics) -> bool:
    return {step.get("reward") for step in metrics} == {0}


def adaptthink_advantage(correct: bool, skipped: bool, reference_accuracy: float, delta: float) -> float:
    """AdaptThink's advantage (arXiv:2505.13417), which is against the reference model, not the group."""
    return correct - reference_accuracy + delta * skipped


def mode_term(pass_rate: float, easy_share: float, hard_share: float, beta: float) -> float:
    """ADR's mode reward (arXiv:2510.10207): easy units pay if the group succeeds, hard ones if not."""
    return beta + (1 - beta) * (pass_rate * easy_share + (1 - pass_rate) * hard_share)
