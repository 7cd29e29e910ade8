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


class RMSNorm(nn.Module):
    """x / sqrt(mean(x²) + eps), as x * sqrt(n) / hypot(|x|, sqrt(n * eps))."""

    def __init__(self, stock: Any) -> None:
        super().__init__()
        size = len(stock.weight)
        self.gain = stock.weight.float() * math.sqrt(size)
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
    """Needs its position embeddings from `signed_rotation`, and its mask from `stacked_mask`."""

    def __init__(self, stock: Any) -> None:
        super().__init__()
        self.block, self.size, self.scaling = stock.layer_idx, stock.head_dim, stock.scaling
        self.heads, self.key_heads = stock.config.num_attention_heads, stock.config.num_key_value_heads
        self.project = PackedLinear(stock.q_proj, stock.k_proj, stock.v_proj)
        self.output = PackedLinear(stock.o_proj)
        self.norms = (RMSNorm(stock.q_norm), RMSNorm(stock.k_norm)) if hasattr(stock, "q_norm") else None

    def forward(
        self,
        hidden_states: Tensor,
        position_embeddings: tuple[Tensor, Tensor],
        attention_mask: Tensor | None,
        cache: Cache | None,
        **_: Any,
    ) -> tuple[Tensor, None]:
        batch, length, _hidden = hidden_states.shape
        heads, key_heads, size = self.heads, self.key_heads, self.size
        # From here on: [batch, heads, tokens, size]
        projected = self.project(hidden_states).view(batch, length, -1, size).transpose(1, 2)
        both, value = projected.split_with_sizes((heads + key_heads, key_heads), 1)
        if self.norms:
            both = torch.cat([self.norms[0](both[:, :heads]), self.norms[1](both[:, heads:])], 1)
        cos, sin = position_embeddings
        query, key = (
            (both * cos).addcmul_(both.roll(size // 2, -1), sin).split_with_sizes((heads, key_heads), 1)
        )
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


def signed_rotation(
    _module: nn.Module, _inputs: object, rotation: tuple[Tensor, Tensor]
) -> tuple[Tensor, Tensor]:
    """A hook for the rotary embedding. With half of the sine negated, rotating a head is a plain roll."""
    cos, sin = rotation
    first, second = sin.chunk(2, dim=-1)
    return cos[:, None], torch.cat([-first, second], dim=-1)[:, None]


def stacked_mask(config: Any, **options: Any) -> Tensor | None:
    """The mask for stacked queries, in the form that the kernel adds. Made once, for all blocks."""
    if (allowed := sdpa_mask(config=config, **options)) is None:
        return None
    stacked = config.num_attention_heads // config.num_key_value_heads
    return torch.where(allowed, 0.0, -torch.inf).repeat(1, 1, stacked, 1)
