"""A key-value cache that is changed in place. The usual one copies itself at every token."""

from typing import Any

import torch
from transformers import DynamicLayer

SPARE_COLUMNS = 32


class InPlaceLayer(DynamicLayer):  # type: ignore[misc]
    """A cache layer whose `keys` and `values` are views of larger, preallocated buffers."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.__dict__.update(vars(layer))
        self._buffers: list[torch.Tensor] = [layer.keys, layer.values]
        self._rows, self._start, self._end = layer.keys.shape[0], 0, layer.keys.shape[2]

    def update(self, keys: torch.Tensor, values: torch.Tensor, *_: Any, **__: Any) -> tuple[Any, Any]:
        self._reserve(self._rows, after=keys.shape[2])
        self._end += keys.shape[2]
        self._write(slice(self._rows), keys, values)
        return self.keys, self.values

    def add_rows(self, other: Any) -> None:
        """Take in another layer's rows, aligned on the right. The caller masks what lies before them."""
        rows, _, width, _ = other.keys.shape
        self._reserve(self._rows + rows, before=max(0, width - (self._end - self._start)))
        self._start = min(self._start, self._end - width)
        self._rows += rows
        self._write(slice(self._rows - rows, self._rows), other.keys, other.values)

    def keep_rows(self, holes: list[int], movers: list[int], rows: int, width: int) -> None:
        """Move rows from the end into the places of those that left, and drop padding that none needs."""
        self._rows, self._start = rows, self._end - width
        for buffer in self._buffers:
            buffer[holes, :, self._start : self._end] = buffer[movers, :, self._start : self._end]
        self._show()

    def _write(self, rows: slice, *states: torch.Tensor) -> None:
        for buffer, state in zip(self._buffers, states, strict=True):
            buffer[rows, :, self._end - state.shape[2] : self._end] = state
        self._show()

    def _reserve(self, rows: int, before: int = 0, after: int = 0) -> None:
        height, _, length, _ = self._buffers[0].shape
        if rows <= height and before <= self._start and self._end + after <= length:
            return
        width = self._end - self._start
        length = before + width + after + max(SPARE_COLUMNS, width // 8)
        self._buffers = [
            # Zeros, since a masked position still turns attention into NaN if it holds one.
            old.new_zeros(rows + rows // 4, old.shape[1], length, old.shape[3])
            for old in self._buffers
        ]
        self._start, self._end = before, before + width
        self._write(slice(self._rows), self.keys, self.values)

    def _show(self) -> None:
        self.keys, self.values = (
            buffer[: self._rows, :, self._start : self._end] for buffer in self._buffers
        )
