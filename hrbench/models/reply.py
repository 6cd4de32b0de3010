"""What a model has written so far, and the record of each call that it took."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hrbench.engines.request import Finish
from hrbench.models.modes import Mode


@dataclass(frozen=True)
class Origin:
    """Where a reply comes from, for the record of a call that continues it."""

    mode: Mode = Mode.THINK
    prompt: str = ""
    call: int | None = None
    """The place among the answer's calls of the last one that wrote to the reply."""
    kept: int = 0
    """How many of its characters are as that call left them."""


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
    origin: Origin = field(default=Origin(), compare=False, repr=False)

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
    mode: str = ""
    prompt: str = ""
    """As the chat template rendered it. For a hosted model, each message under its role."""
    text: str = ""
    """What this call generated."""
    reasoning: str | None = None
    """From a host that sends it apart from the text."""
    finish: str | None = None
    continues: int | None = None
    """The place of the earlier call whose reply this one goes on with. That reply is not repeated here."""
    kept: int = 0
    """How many characters of that reply it starts from."""
    inserted: str = ""
    """What the strategy put after them, such as the marker that ends the reasoning."""
