"""What a model has written so far, and the record of each call that it took."""

from collections.abc import Sequence
from dataclasses import dataclass

from hrbench.engines.request import Finish


@dataclass(frozen=True)
class Reply:
    text: str
    """Everything after the prompt, markers included."""
    reasoning: str
    answer: str
    """The text after the reasoning; empty until its first block has ended."""
    thinking: bool
    """Whether the text ends inside the reasoning."""
    finish: Finish | None
    """Why the last call ended. None if the reply was edited since."""
    length: int
    """Its tokens, inserted ones included."""
    entropies: Sequence[float] | None = None
    """For each token of the last call, if that was scored: normalised top-20 entropy, from 0 to 1."""
    logprobs: Sequence[float] | None = None
    """For each token of the last call, if that was scored."""
    prompt_ids: tuple[int, ...] = ()
    token_ids: tuple[int, ...] = ()
    inserted: frozenset[int] = frozenset()
    """The places in `token_ids` that the model did not write."""
    opened: bool = False
    """Whether the prompt opened the reasoning."""
    counted_reasoning: int | None = None
    """The reasoning's tokens, if a host counted them."""

    @property
    def ended(self) -> bool:
        return self.finish is Finish.END

    @property
    def cut_off(self) -> bool:
        return self.finish is Finish.LENGTH


@dataclass(frozen=True)
class Call:
    purpose: str
    tokens: int
    key: str
    """The generation's key in the store."""
