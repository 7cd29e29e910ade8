"""A KV cache at fixed addresses, which a compiled step and its CUDA graph need."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface, Cache, DynamicCache, StaticLayer
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from degentui.model.context import Context, step
from degentui.model.loading import Model

# Each step attends over all the room, but more room means compiling again.
FIRST_ROOM, GROWTH = 4096, 4
ATTENTION = "degentui_one_query"


def can_be_static(model: Model) -> bool:
    """Attention layers alone, and all on one device."""
    layers = DynamicCache(config=model.network.config).layers
    return (
        not model.packed
        and model.network._can_compile_fullgraph
        and len(set(model.devices)) == 1
        and all(type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers)
    )


class StaticContext(Context):
    """Sliding-window layers keep every token too, and leave the window to their mask. So all can rewind."""

    def __init__(self, model: Model) -> None:
        self.room = min(FIRST_ROOM, model.context_size)
        self.cache = _static_cache(model, self.room)
        super().__init__(model)

    def clear(self) -> None:
        self.ids, self.can_crop = [], True
        self.cache.reset()

    def make_room(self, tokens: int) -> None:
        """Moves to a larger cache, at other addresses, if this one holds fewer."""
        if tokens <= self.room:
            return
        room = min(max(GROWTH * self.room, tokens), self._model.context_size)
        cache, held = _static_cache(self._model, room), len(self.ids)
        old: Any
        new: Any
        for old, new in zip(self.cache.layers, cache.layers, strict=True) if held else ():
            new.update(old.keys[:, :, :held], old.values[:, :, :held])
        self.cache, self.room = cache, room

    @torch.no_grad()  # a cache that was made in inference mode could not be written outside it
    def _step(self, ids: Sequence[int], logits_for: int) -> Tensor:
        self.make_room(len(self.ids) + len(ids))
        return step(self._model, self.cache, self._tensor(ids), logits_for)[0]


def _static_cache(model: Model, room: int) -> Cache:
    return Cache(layers=[StaticLayer(room) for _ in model.blocks])


@contextmanager
def one_query_attention(model: Model) -> Iterator[None]:
    config = model.network.config.get_text_config()
    if (usual := config._attn_implementation) == "sdpa":
        AttentionInterface.register(ATTENTION, _attend)
        AttentionMaskInterface.register(ATTENTION, sdpa_mask)
        config._attn_implementation = ATTENTION
    try:
        yield
    finally:
        config._attn_implementation = usual


def _attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    **options: Any,
) -> tuple[Tensor, Tensor | None]:
    """Given a mask, sdpa copies the whole cache for each query head. These sums compile to one read of it."""
    if not torch.compiler.is_compiling() or attention_mask is None or query.shape[2] > 1:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    batch, heads, _, size = query.shape
    queries = query.reshape(batch, key.shape[1], -1, 1, size).float()  # grouped by their key head
    scores = (queries * key[:, :, None]).sum(-1) * (options.get("scaling") or size**-0.5)
    weights = scores.masked_fill(~attention_mask, -torch.inf).softmax(-1)
    mixed = (weights[..., None] * value[:, :, None]).sum(-2)
    return mixed.reshape(batch, 1, heads, -1).to(query.dtype), None
