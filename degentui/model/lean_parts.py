"""Stand-ins for the parts that Llama-like blocks share, in fewer operators. All work in float32.

Streaming the weights empties the CPU's caches, so each small operator between two products is slow.
"""

import copy
import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import Cache
from transformers.masking_utils import sdpa_mask

from degentui.model.packed_linear import PackedLinear

NORMS = ("q_norm", "k_norm")


class RMSNorm(nn.Module):
    """x / sqrt(mean(x²) + eps), as x * sqrt(n) / hypot(|x|, sqrt(n * eps))."""

    def __init__(self, stock: Any, order: Tensor | slice = slice(None)) -> None:
        super().__init__()
        size = len(stock.weight)
        self.gain = stock.weight[order].float() * math.sqrt(size)
        self.floor = torch.tensor(math.sqrt(size * stock.variance_epsilon))

    def forward(self, x: Tensor) -> Tensor:
        length: Tensor = torch.linalg.vector_norm(x, dim=-1, keepdim=True)
        return (x / length.hypot_(self.floor)).mul_(self.gain)


class MLP(nn.Module):
    def __init__(self, stock: Any) -> None:
        super().__init__()
        self.gated = hasattr(stock, "gate_proj")
        self.up = PackedLinear(stock.gate_proj, stock.up_proj) if self.gated else PackedLinear(stock.up_proj)
        self.activation = copy.deepcopy(stock.act_fn).float()  # an adapter's twin shares its weights
        self.down = PackedLinear(stock.down_proj)

    def forward(self, x: Tensor) -> Any:
        if not self.gated:
            return self.down(self.activation(self.up(x)))
        gate, up = self.up(x).chunk(2, dim=-1)
        return self.down(self.activation(gate).mul_(up))


class Attention(nn.Module):
    """Needs its position embeddings from `complex_rotation`, and its mask from `stacked_mask`.

    The features that rotate together are laid side by side, so that rotating is one complex product.
    """

    def __init__(self, stock: Any) -> None:
        super().__init__()
        self.block, self.size, self.scaling = stock.layer_idx, stock.head_dim, stock.scaling
        self.heads, self.key_heads = stock.config.num_attention_heads, stock.config.num_key_value_heads
        paired = torch.arange(self.size).view(2, -1).T.flatten()
        order = torch.arange((self.heads + 2 * self.key_heads) * self.size).view(-1, self.size)
        order[: -self.key_heads] = order[: -self.key_heads, paired]
        self.project = PackedLinear(stock.q_proj, stock.k_proj, stock.v_proj, order=order.flatten())
        self.output = PackedLinear(stock.o_proj)
        self.norms = [RMSNorm(getattr(stock, name), paired) for name in NORMS if hasattr(stock, name)]

    def forward(
        self,
        hidden_states: Tensor,
        position_embeddings: Tensor,
        attention_mask: Tensor | None,
        cache: Cache | None,
        **_: Any,
    ) -> tuple[Tensor, None]:
        batch, length, _hidden = hidden_states.shape
        heads, key_heads, size = self.heads, self.key_heads, self.size
        projected = self.project(hidden_states)
        by_head = projected.view(batch, length, -1, size).transpose(1, 2)  # [batch, heads, tokens, size]
        query, key, value = by_head.split_with_sizes((heads, key_heads, key_heads), 1)
        for norm, part in zip(self.norms, (query, key), strict=False):
            part.copy_(norm.forward(part))
        projected.view(torch.complex64).mul_(position_embeddings)
        if cache is not None:
            key, value = cache.update(key, value, self.block)
        if attention_mask is None and length > 1:  # nothing was cached
            mixed = scaled_dot_product_attention(
                query, key, value, is_causal=True, scale=self.scaling, enable_gqa=True
            )
        else:  # with the queries of one key head stacked, the cache is read once and never copied
            stacked = query.reshape(batch, key_heads, -1, size)
            mixed = scaled_dot_product_attention(stacked, key, value, attention_mask, scale=self.scaling)
        if length > 1:
            mixed = mixed.reshape(query.shape).transpose(1, 2)
        return self.output(mixed.reshape(batch, length, -1)), None


def complex_rotation(module: Any, _inputs: object, rotation: tuple[Tensor, Tensor]) -> Tensor:
    """A hook for the rotary embedding: a turn for each pair of features, which for values is none."""
    heads, key_heads = module.config.num_attention_heads, module.config.num_key_value_heads
    turns = torch.complex(*(each.chunk(2, dim=-1)[0] for each in rotation))
    return torch.cat(
        [turns.repeat(1, 1, heads + key_heads), torch.ones_like(turns).repeat(1, 1, key_heads)], -1
    )


def stacked_mask(config: Any, **options: Any) -> Tensor | None:
    """The mask for stacked queries, in the form that the kernel adds. Made once, for all blocks."""
    if (allowed := sdpa_mask(config=config, **options)) is None:
        return None
    stacked = config.num_attention_heads // config.num_key_value_heads
    return torch.where(allowed, 0.0, -torch.inf).repeat(1, 1, stacked, 1)
