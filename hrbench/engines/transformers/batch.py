"""Sequences that are decoded together: left-padded, with one key-value cache."""

from collections.abc import Sequence
from typing import Any, cast

import torch
from torch.nn.functional import pad
from transformers import DynamicCache, DynamicLayer

from hrbench.engines.transformers.kv_cache import InPlaceLayer
from hrbench.engines.transformers.sampler import Decoding, draw


def can_join(network: Any) -> bool:
    """True if the model has only plain attention caches, which can be padded to a common length."""
    return all(type(layer) is DynamicLayer for layer in DynamicCache(config=network.config).layers)


class Batch:
    def __init__(self, network: Any, rows: Sequence[Decoding], *, joinable: bool) -> None:
        """Read the prompts, and draw each row's first token."""
        self._network = network
        self.rows = list(rows)
        self._joinable = joinable
        self._cache = cast(Any, None)
        # Samples of one problem share their prompt, which is read once.
        places = {prompt: i for i, prompt in enumerate(dict.fromkeys(row.request.prompt for row in rows))}
        width = max(map(len, places))
        self._mask = self._tensor([[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in places])
        logits = self._forward(self._tensor([(0,) * (width - len(prompt)) + prompt for prompt in places]))
        copies = self._tensor([places[row.request.prompt] for row in rows])
        self._select(copies)
        if joinable:
            self._cache.layers = list(map(InPlaceLayer, self._cache.layers))
        draw(logits[copies], self.rows)

    def step(self) -> None:
        self._mask = pad(self._mask, (0, 1), value=1)
        draw(self._forward(self._tensor([row.ids[-1:] for row in self.rows])), self.rows)

    def drop(self, leaving: set[int]) -> None:
        count = len(self.rows) - len(leaving)
        holes = sorted(i for i in leaving if i < count)
        movers = [i for i in range(count, len(self.rows)) if i not in leaving]
        moved = dict(zip(holes, movers, strict=True))
        order = [moved.get(i, i) for i in range(count)]
        self.rows = [self.rows[i] for i in order]
        if not self._joinable:
            self._select(self._tensor(order))
            return
        width = int(self._mask[order].sum(-1).max())
        self._mask = self._mask[order, -width:]
        for layer in self._cache.layers:
            layer.keep_rows(holes, movers, count, width)

    def join(self, other: "Batch") -> None:
        width = max(self._mask.shape[1], other._mask.shape[1])
        self.rows += other.rows
        self._mask = torch.cat([pad(mask, (width - mask.shape[1], 0)) for mask in (self._mask, other._mask)])
        for ours, theirs in zip(self._cache.layers, other._cache.layers, strict=True):
            ours.add_rows(theirs)

    def _select(self, indices: torch.Tensor) -> None:
        self._mask = self._mask[indices]
        self._cache.reorder_cache(indices)

    def _forward(self, ids: torch.Tensor) -> torch.Tensor:
        output = self._network(
            input_ids=ids,
            attention_mask=self._mask,
            position_ids=(self._mask.cumsum(-1) - 1).clamp(min=0)[:, -ids.shape[1] :],
            past_key_values=self._cache,
            use_cache=True,
            logits_to_keep=1,
        )
        self._cache = output.past_key_values
        logits: torch.Tensor = output.logits[:, -1]
        return logits

    def _tensor(self, values: Sequence[Any]) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self._network.device)
