"""The tokens that a model has read, and their KV cache."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache, DynamicLayer

from degentui.model.loading import Model

GROWTH = 512


class _RoomyLayer(DynamicLayer):
    """Writes into spare room, where the stock layer copies its whole cache for every token."""

    _key_room: Tensor
    _value_room: Tensor

    def update(self, key_states: Tensor, value_states: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        start, added = self.get_seq_length(), key_states.shape[2]  # [batch, heads, tokens, size]
        if not self.is_initialized or start + added > self._key_room.shape[2]:
            self._key_room = _with_room(self.keys, key_states)
            self._value_room = _with_room(self.values, value_states)
            self.is_initialized = True
        self._key_room.narrow(2, start, added).copy_(key_states)
        self._value_room.narrow(2, start, added).copy_(value_states)
        self.keys = self._key_room.narrow(2, 0, start + added)
        self.values = self._value_room.narrow(2, 0, start + added)
        return self.keys, self.values


def _with_room(held: Tensor | None, new: Tensor) -> Tensor:
    batch, heads, added, size = new.shape
    room = new.new_empty(batch, heads, added + GROWTH, size)
    return room if held is None else torch.cat([held, room], dim=2)


class Context:
    def __init__(self, model: Model) -> None:
        self._network = model.network
        self.clear()

    def clear(self) -> None:
        self.ids: list[int] = []
        self._cache = DynamicCache(config=self._network.config)
        # Sliding-window and recurrent layers have forgotten what a crop would need, and may not say so.
        self.can_crop = all(type(layer) is DynamicLayer for layer in self._cache.layers)
        if self.can_crop:
            self._cache.layers = [_RoomyLayer() for _ in self._cache.layers]  # type: ignore[no-untyped-call]

    @torch.inference_mode()
    def keep(self, count: int) -> None:
        """Forgets all but the first `count` tokens, or everything if the cache cannot be cropped."""
        if count >= len(self.ids):
            return
        if self.can_crop:
            self._cache.crop(count - len(self.ids))
            del self.ids[count:]
        else:
            self.clear()

    @torch.inference_mode()
    def read(self, ids: Sequence[int], logits_for: int = 1) -> Tensor:
        """Returns the logits that follow each of the last `logits_for` tokens: [logits_for, vocabulary]."""
        tokens = torch.tensor([ids], device=self._network.device)
        try:
            output = self._network(
                input_ids=tokens, cache=self._cache, use_cache=True, logits_to_keep=logits_for
            )
        except BaseException:
            self.clear()  # some layers hold the new tokens, and some do not
            raise
        self.ids += ids
        logits: Tensor = output.logits[0, -logits_for:]
        return logits.float()
