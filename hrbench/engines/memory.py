"""Estimates the GPU memory that vLLM needs for a model, for `plan`, `doctor`, the server and GRPO."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from hrbench.engines.devices import Gpu

SHARE = 0.92
"""The part of a card that vLLM takes by default. It does not start unless that much is free."""
CUDA_GB = 0.6
"""Our allowance for what vLLM's own process has taken by the time it looks at the free memory."""
WORKING_GB = 1.5
"""Our allowance on each card for activations and CUDA graphs."""
FEWEST_SEQUENCES = 8
"""A model fits a card if the card can run this many sequences at once."""


@dataclass(frozen=True)
class ServerMemory:
    """The parts of a vLLM server's GPU memory. An unknown part is 0."""

    weights_gb: float = 0
    context: int = 0
    token_gb: float = 0
    """The size of one token's KV cache."""
    state_gb: float = 0
    """The recurrent states of one sequence."""
    sampling_gb: float = 0
    """The logits of one sequence, on each card."""
    stated_gb: float | None = None
    """A manifest's own figure for the smallest server, over all its cards."""
    share: float | None = None
    """The part of each card that the user gives to vLLM."""
    vision_gb: float = 0
    """The weights of a vision tower, which are loaded only with an adapter."""

    def taken_gb(self, cards: int, sequences: int = FEWEST_SEQUENCES) -> float:
        """The memory that the server takes on each card."""
        taken = self._calculated_gb(cards, sequences)
        if self.stated_gb is not None:
            taken += self.stated_gb * SHARE - self._calculated_gb(cards, FEWEST_SEQUENCES)
        return taken / cards

    def card_gb(self, cards: int) -> float:
        """The memory of the smallest idle card that can hold the server."""
        return round(self.taken_gb(cards) / (self.share or SHARE), 3)

    def fits(self, gpu: Gpu, cards: int) -> bool:
        return self._granted_gb(gpu) >= self.taken_gb(cards)

    def share_of(self, gpu: Gpu) -> float:
        """The share of the card to give vLLM, which is lowered if other programs hold too much of it."""
        if self.share or not gpu.memory_gb or gpu.free_gb is None:
            return self.share or SHARE
        return min(SHARE, math.floor(100 * (gpu.free_gb - CUDA_GB) / gpu.memory_gb) / 100)

    def sequences(self, gpus: Sequence[Gpu], most: int) -> int:
        """How many sequences these cards can run at once, up to `most`."""
        granted = min(map(self._granted_gb, gpus))
        fitting = (count for count in range(most, 0, -1) if self.taken_gb(len(gpus), count) <= granted)
        return max(next(fitting, 0), min(most, FEWEST_SEQUENCES))

    def _calculated_gb(self, cards: int, sequences: int) -> float:
        """The memory over all cards. vLLM needs room for one whole context and enough recurrent states.

        The cache and the states share one pool. Counting every layer's state asks for several times the
        blocks that vLLM insists on, but no more than the sequences take when they run.
        """
        cache = max(self.context * self.token_gb + self.state_gb, sequences * self.state_gb)
        # A tiny model has next to no activations.
        working = min(WORKING_GB, self.weights_gb) + sequences * self.sampling_gb
        return self.weights_gb + cache + cards * working

    def _granted_gb(self, gpu: Gpu) -> float:
        if not gpu.memory_gb:
            return math.inf
        granted = self.share_of(gpu) * gpu.memory_gb
        return granted if gpu.free_gb is None or granted <= gpu.free_gb else 0
