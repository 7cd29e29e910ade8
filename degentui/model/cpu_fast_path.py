"""Swaps a model's slowest parts on the CPU for faster equals. The forward pass stays transformers' own."""

import inspect
import math
from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel
from transformers.masking_utils import sdpa_mask

from degentui.model import packed_linear
from degentui.records.events import Emit, Progress

# Each is tested against its stock logits. Others may read a layer's weight directly, or norm in another way.
MODEL_TYPES = ("llama", "mistral", "qwen2", "qwen3", "apertus")
SAME_INPUT = (("q_proj", "k_proj", "v_proj"), ("gate_proj", "up_proj"))
ATTENTION = "degentui_grouped"


def applies_to(model: PreTrainedModel) -> bool:
    return (
        model.device.type == "cpu"
        and model.dtype == torch.bfloat16
        and model.config.model_type in MODEL_TYPES
        and packed_linear.available()
    )


@torch.no_grad()
def speed_up(model: PreTrainedModel, blocks: nn.ModuleList, emit: Emit) -> None:
    """In place, and for inference only. Weights stay 16-bit, and activations become float32."""
    groups = [(parent, names) for parent in model.modules() for names in _linear_groups(parent)]
    for done, (parent, names) in enumerate(groups):
        emit(Progress("Packing weights", done, len(groups)))
        stand_ins = packed_linear.pack([getattr(parent, name) for name in names])
        for name, stand_in in zip(names, stand_ins, strict=True):
            setattr(parent, name, stand_in)
    for name, module in list(model.named_modules()):
        if type(module).__name__.endswith("RMSNorm"):
            model.set_submodule(name, _RMSNorm(module))
    embeddings = model.get_input_embeddings()
    embeddings.register_forward_hook(lambda _module, _ids, rows: rows.float())
    for module in model.modules():
        if module is not embeddings and not list(module.children()):
            module.float()  # what is left is small, such as an activation's own parameters
    AttentionInterface.register(ATTENTION, _grouped_attention)
    AttentionMaskInterface.register(ATTENTION, _grouped_mask)
    model.set_attn_implementation(ATTENTION)
    for block in blocks:
        _call_parts_directly(block)


def _call_parts_directly(block: nn.Module) -> None:
    """Skips torch's look-up and hook machinery, a twentieth of a step. The block's own hooks still run."""
    for parent in block.modules():
        for name, part in parent.named_children():
            vars(parent)[name] = MethodType(inspect.unwrap(type(part).forward), part)


def _linear_groups(parent: nn.Module) -> list[tuple[str, ...]]:
    linears = [name for name, child in parent.named_children() if isinstance(child, nn.Linear)]
    fused = [names for names in SAME_INPUT if set(names) <= set(linears)]
    return [*fused, *((name,) for name in linears if not any(name in names for names in fused))]


class _RMSNorm(nn.Module):
    """x / sqrt(mean(x²) + eps) in four operators, as x * sqrt(n) / hypot(|x|, sqrt(n * eps))."""

    def __init__(self, stock: Any) -> None:
        super().__init__()
        size = len(stock.weight)
        self.gain = stock.weight.float() * math.sqrt(size)
        self.floor = torch.tensor(math.sqrt(size * stock.variance_epsilon))

    def forward(self, x: Tensor) -> Tensor:
        length: Tensor = torch.linalg.vector_norm(x, dim=-1, keepdim=True)
        return (x / length.hypot_(self.floor)).mul_(self.gain)


def _grouped_mask(config: Any, **options: Any) -> Tensor | None:
    """The mask for stacked query heads, in the form that the kernel adds. Made once, for all blocks."""
    if (allowed := sdpa_mask(config=config, **options)) is None:
        return None
    stacked = config.num_attention_heads // config.num_key_value_heads
    return torch.where(allowed, 0.0, -torch.inf).repeat(1, 1, stacked, 1)


def _grouped_attention(
    _module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    scaling: float,
    **_: Any,
) -> tuple[Tensor, None]:
    """Stacks the query heads that share a key head, so that the cache is read once and never copied."""
    batch, _heads, length, size = query.shape
    if mask is None and length > 1:  # nothing is cached yet
        output = scaled_dot_product_attention(
            query, key, value, is_causal=True, scale=scaling, enable_gqa=True
        )
    else:
        stacked = query.reshape(batch, key.shape[1], -1, size)
        output = scaled_dot_product_attention(stacked, key, value, mask, scale=scaling).reshape(query.shape)
    return output.transpose(1, 2), None
