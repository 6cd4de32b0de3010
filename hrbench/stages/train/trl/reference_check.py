"""Stops a training whose reference model is not the policy that it starts from.

Before the first update the two are the same weights, so DPO's loss is ln 2 and GRPO's KL is 0. Every process
sees the values of all, so that they stop together.
"""

import math
from collections.abc import Sequence

from hrbench.errors import RunError

ROUNDING = 0.02
"""Our allowance for the error in one token's log-probability, in bfloat16."""
MOST_KL = 0.01
CAUSE = (
    "The reference model is not the policy's start, so the training would be wrong. Install the versions in "
    "requirements.lock, and try them with `make test-gpu`."
)


def check_first_losses(losses: Sequence[float], tokens: Sequence[int], beta: float) -> None:
    """Checks that each process's first DPO loss is ln 2, within rounding over its longest pair's `tokens`."""
    for rank, (loss, length) in enumerate(zip(losses, tokens, strict=True)):
        if not abs(loss - math.log(2)) <= beta / 2 * ROUNDING * math.sqrt(length):
            raise RunError(
                f"DPO's first loss is {loss:.4f} in process {rank}, and must be ln 2 = 0.6931. {CAUSE}"
            )


def check_first_kl(kl: float) -> None:
    """Checks that GRPO's first KL, a mean of non-negative terms over all processes, is about 0."""
    if not kl <= MOST_KL:
        raise RunError(f"GRPO's first KL is {kl:.4g}, and must be 0. {CAUSE}")
