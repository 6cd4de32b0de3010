"""Text to token ids and back, the same for every local engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tokenizers import Tokenizer
from tokenizers.decoders import ByteLevel

from hrbench.engines.request import Finish, Generation

_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_OTHERS = [byte for byte in range(256) if byte not in _PRINTABLE]
BYTES = {chr(byte): byte for byte in _PRINTABLE} | {chr(256 + i): byte for i, byte in enumerate(_OTHERS)}
"""The byte that each character of a byte-level token stands for, as in GPT-2."""


@dataclass(frozen=True)
class Vocabulary:
    tokenizer: Tokenizer
    end_ids: frozenset[int]
    """The tokens that end a turn."""

    def encode(self, text: str) -> tuple[int, ...]:
        return tuple(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, ids: Sequence[int]) -> str:
        ended = bool(ids) and ids[-1] in self.end_ids
        ids = ids[:-1] if ended else ids
        if self._bytes is None:
            return str(self.tokenizer.decode(ids, skip_special_tokens=False))
        return b"".join(map(self._bytes.__getitem__, ids)).decode(errors="replace")

    @cached_property
    def _bytes(self) -> "_TokenBytes | None":
        return _TokenBytes(self.tokenizer) if isinstance(self.tokenizer.decoder, ByteLevel) else None

    def generation(
        self,
        ids: Sequence[int],
        *,
        capped: bool,
        entropies: Sequence[float] | None = None,
        logprobs: Sequence[float] | None = None,
    ) -> Generation:
        finish = Finish.END if ids[-1] in self.end_ids else Finish.LENGTH if capped else Finish.STOP
        return Generation(self.decode(ids), len(ids), finish, ids, _rounded(entropies), _rounded(logprobs))


class _TokenBytes(dict[int, bytes]):
    """A byte-level token always stands for the same bytes, and looking them up beats decoding threefold."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer

    def __missing__(self, id: int) -> bytes:
        token = self._tokenizer.id_to_token(id) or ""
        # An added token, such as DeepSeek's, may be spelled in other characters, and stands for itself.
        is_bytes = all(character in BYTES for character in token)
        self[id] = bytes(BYTES[character] for character in token) if is_bytes else token.encode()
        return self[id]


def normalised_entropy(top_logprobs: Sequence[Sequence[float]]) -> list[float]:
    """For each row of log-probabilities, the entropy of those candidates alone, from 0 to 1."""
    import numpy as np  # Every command imports this module, and few need this.

    logprobs = np.maximum(np.asarray(top_logprobs, dtype=np.float64), -1e4)
    logprobs -= np.logaddexp.reduce(logprobs, axis=-1, keepdims=True)
    entropy = -(np.exp(logprobs) * logprobs).sum(axis=-1) / np.log(logprobs.shape[-1])
    return list(entropy.tolist())


def _rounded(values: Sequence[float] | None) -> list[float] | None:
    # Further digits are the hardware's noise, and would be most of the store.
    return None if values is None else [round(value, 5) for value in values]
