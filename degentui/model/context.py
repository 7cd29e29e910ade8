"""The tokens that a model has read, and their KV cache."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad
from transformers import Cache, DynamicCache, DynamicLayer

from degentui.model.loading import Model

GROWTH = 256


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

    def reorder_cache(self, beam_idx: Tensor) -> None:
        """Keeps those rows of the batch."""
        length = self.get_seq_length()
        self._key_room, self._value_room = self._key_room[beam_idx], self._value_room[beam_idx]
        self.keys, self.values = self._key_room[:, :, :length], self._value_room[:, :, :length]

    def join(self, other: "_RoomyLayer") -> None:
        """Adds the other's rows, with the shorter of the two padded on the left."""
        length = max(self.get_seq_length(), other.get_seq_length())

        def joined(*held: Any) -> Tensor:
            return torch.cat([pad(each, (0, 0, length - each.shape[2], 0)) for each in held])

        self.keys = self._key_room = joined(self.keys, other.keys)
        self.values = self._value_room = joined(self.values, other.values)


def _with_room(held: Tensor | None, new: Tensor) -> Tensor:
    batch, heads, added, size = new.shape
    room = new.new_empty(batch, heads, added + GROWTH, size)
    return room if held is None else torch.cat([held, room], dim=2)


def new_cache(model: Model) -> DynamicCache:
    cache = DynamicCache(config=model.network.config)
    if all(type(layer) is DynamicLayer for layer in cache.layers):
        cache.layers = [_RoomyLayer() for _ in cache.layers]  # type: ignore[no-untyped-call]
    return cache


def is_roomy(cache: Cache) -> bool:
    """Sliding-window and recurrent layers have forgotten what a crop or a join needs, and may not say so."""
    return all(type(layer) is _RoomyLayer for layer in cache.layers)


def join_caches(cache: Any, other: Any) -> None:
    for layer, others in zip(cache.layers, other.layers, strict=True):
        layer.join(others)


def step(model: Model, cache: Cache, tokens: Tensor, logits_for: int = 1, **padding: Tensor) -> Tensor:
    """Reads [rows, tokens]. Returns the logits after the last few: [rows, logits_for, vocabulary]."""
    output = model.network(
        input_ids=tokens, cache=cache, use_cache=True, logits_to_keep=logits_for, **padding
    )
    logits: Tensor = output.logits[:, -logits_for:]
    return logits.float()


class Context:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.clear()

    def clear(self) -> None:
        self.ids: list[int] = []
        self.cache: Cache = new_cache(self._model)
        self.can_crop = is_roomy(self.cache)

    @torch.inference_mode()
    def keep(self, count: int) -> None:
        """Forgets all but the first `count` tokens, or everything if the cache cannot be cropped."""
        if count >= len(self.ids):
            return
        if self.can_crop:
            self.cache.crop(count - len(self.ids))
            del self.ids[count:]
        else:
            self.clear()

    def read_towards(self, target: Sequence[int], most: int, afresh: int = 1) -> Tensor:
        """Keeps what it shares with `target`, but for the last `afresh` tokens, and reads `most` more."""
        pairs = enumerate(zip(self.ids, target, strict=False))
        shared = next((at for at, (held, wanted) in pairs if held != wanted), len(self.ids))
        self.keep(min(shared, len(target) - afresh))
        return self.read(target[len(self.ids) :][:most])

    def read(self, ids: Sequence[int], logits_for: int = 1) -> Tensor:
        """Returns the logits that follow each of the last `logits_for` tokens: [logits_for, vocabulary]."""
        with self.reading(ids):
            return self._step(ids, logits_for)

    @contextmanager
    def reading(self, ids: Sequence[int]) -> Iterator[None]:
        """Around the pass that puts those tokens in the cache."""
        try:
            yield
        except BaseException:
            self.clear()  # some layers hold the new tokens, and some do not
            raise
        self.ids += ids

    @torch.inference_mode()
    def _step(self, ids: Sequence[int], logits_for: int) -> Tensor:
        return step(self._model, self.cache, self._tensor(ids), logits_for)[0]

    def _tensor(self, ids: Sequence[int]) -> Tensor:
        return torch.tensor([ids], device=self._model.network.device)
