"""The reward function that a GRPO recipe names: its place in the checkpoint's key, and its faults."""

import inspect
import math
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hrbench.engines.request import Finish
from hrbench.errors import RunError
from hrbench.manifests.catalog import Manifest
from hrbench.models.reply import Reply
from hrbench.strategies.loading import bind_parameters, load_function, place_of
from hrbench.strategies.outcome import Outcome, efficiency_reward
from hrbench.strategies.sources import code_of

_REPLY = Reply("\\boxed{4}", "", "\\boxed{4}", False, Finish.END, 1, (0.0,), (0.0,), (0,), (0,))
TRIALS = [Outcome(correct, 10, 100.0, "no_think", _REPLY) for correct in (True, False)]
"""Made-up outcomes, so that a slip in a reward shows before hours of sampling and not after them."""


@dataclass(frozen=True)
class Reward:
    """A user's reward function. The fields that are compared enter the checkpoint's key."""

    function: Callable[..., Any] = field(compare=False)
    code: str
    """The function's name, and the digest of each file that it is made of."""
    parameters: Mapping[str, Any]

    def __call__(self, outcome: Outcome) -> float:
        try:
            value = self.function(outcome, **self.parameters)
        except Exception as error:
            raise self._fault(f"raised {type(error).__name__}: {error}", outcome, error) from error
        if not _is_finite(value):
            raise self._fault(f"returned {reprlib.repr(value)}, and not a finite number", outcome)
        return float(value)

    def _fault(self, what: str, outcome: Outcome, error: Exception | None = None) -> RunError:
        code = inspect.unwrap(self.function).__code__
        where = (error and place_of(error)) or f"{Path(code.co_filename).name}:{code.co_firstlineno}"
        given = ", ".join(f"{name}={value!r}" for name, value in vars(outcome).items() if name != "reply")
        return RunError(f"{where}: the reward {code.co_name} {what}. It was given {given}.")


def load_reward(manifest: Manifest) -> Reward | None:
    """A recipe's own reward, or None for the default one, which is in no checkpoint's key."""
    if "reward" not in manifest.fields:
        return None
    function, sources = load_function(manifest, "reward", is_async=False)
    if function is efficiency_reward:
        return None
    # Not the function's own name, which all the functions from one factory or decorator share.
    name = manifest.fields["reward"].rpartition(":")[2]
    # An upgrade rewrites hrbench's own files, and must not train the recipe again.
    own = [file for file in sources if not file.built_in] or sources
    reward = Reward(function, code_of(name, own), bind_parameters(function, manifest, "reward"))
    for outcome in TRIALS:
        try:
            reward(outcome)
        except RunError as error:
            # A reward may look the decision up among those of a strategy that has no `no_think`.
            if not (isinstance(cause := error.__cause__, KeyError) and cause.args == (outcome.decision,)):
                raise manifest.fault("reward", message=f"failed on a made-up outcome. {error}") from None
    return reward


def _is_finite(value: Any) -> bool:
    try:
        return math.isfinite(value)
    except (TypeError, ValueError, OverflowError):
        return False
