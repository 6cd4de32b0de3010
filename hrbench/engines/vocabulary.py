"""Text to token ids and back, the same for every local engine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from tokenizers import Tokenizer

from hrbench.engines.request import Finish, Generation


@dataclass(frozen=True)
class Vocabulary:
    tokenizer: Tokenizer
    end_ids: frozenset[int]
    """The tokens that end a turn."""

    def encode(self, text: str) -> tuple[int, ...]:
        return tuple(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, ids: Sequence[int]) -> str:
        ended = bool(ids) and ids[-1] in self.end_ids
        return str(self.tokenizer.decode(ids[:-1] if ended else ids, skip_special_tokens=False))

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


def normalised_entropy(top_logprobs: ArrayLike) -> list[float]:
    """For each row of log-probabilities, the entropy of those candidates alone, from 0 to 1."""
    logprobs = np.maximum(np.asarray(top_logprobs, dtype=np.float64), -1e4)
    logprobs -= np.logaddexp.reduce(logprobs, axis=-1, keepdims=True)
    entropy = -(np.exp(logprobs) * logprobs).sum(axis=-1) / np.log(logprobs.shape[-1])
    return list(entropy.tolist())


def _rounded(values: Sequence[float] | None) -> list[float] | None:
    # Further digits are the hardware's noise, and would be most of the store.
    return None if values is None else [round(value, 5) for value in values]
