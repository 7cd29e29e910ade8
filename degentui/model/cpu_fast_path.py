"""Swaps a model's parts on the CPU for faster equals. The model and its blocks stay transformers' own."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch import nn
from transformers import AttentionMaskInterface, PreTrainedModel

from degentui.model import lean_parts, packed_linear
from degentui.model.memory import release
from degentui.records.events import Emit, Progress
from degentui.records.settings import Use

# Their blocks have the same parts, and each is tested against its stock logits.
MODEL_TYPES = ("llama", "mistral", "qwen2", "qwen3", "apertus")
PACKERS = 2  # threads; more would raise the peak of memory
MASK = "degentui_stacked"


def applies_to(model: PreTrainedModel, use: Use) -> bool:
    """On many tokens at once, stock layers are twice as fast where the CPU computes in bfloat16."""
    return (
        (use == "chat" or (use == "bulk" and not packed_linear.native_bfloat16()))
        and model.device.type == "cpu"
        and model.dtype == torch.bfloat16
        and model.config.model_type in MODEL_TYPES
        and not hasattr(model.config, "quantization_config")
        and packed_linear.available()
    )


@torch.no_grad()
def speed_up(model: Any, emit: Emit) -> None:
    """In place, and for inference only. Weights stay 16-bit, and activations become float32."""
    decoder = model.model
    with (
        warnings.catch_warnings(action="ignore"),
        ThreadPoolExecutor(PACKERS) as pool,
    ):  # a deprecated operator
        if isinstance(model.lm_head, nn.Linear):  # first, since it takes the most room to pack
            head, model.lm_head = model.lm_head, packed_linear.PackedLinear(model.lm_head)
            release(head.parameters())
        for done, _ in enumerate(pool.map(_pack, decoder.layers), 1):
            emit(Progress("Packing weights", done, len(decoder.layers)))
    decoder.norm = lean_parts.RMSNorm(decoder.norm)
    decoder.embed_tokens.register_forward_hook(lambda _module, _ids, rows: rows.float())
    decoder.rotary_emb.register_forward_hook(lean_parts.complex_rotation)
    AttentionMaskInterface.register(MASK, lean_parts.stacked_mask)
    model.config._attn_implementation = MASK


@torch.no_grad()
def _pack(block: Any) -> None:
    stock = [weight.detach() for weight in block.parameters()]
    if adapted := [part for part in block.modules() if hasattr(part, "merge")]:
        block.float()  # a copy, so that the weights that a twin shares stay as they are
        for part in adapted:
            part.merge()
    block.self_attn, block.mlp = lean_parts.Attention(block.self_attn), lean_parts.MLP(block.mlp)
    for name, part in list(block.named_children()):
        if name.endswith("norm"):
            setattr(block, name, lean_parts.RMSNorm(part))
    _call_parts_directly(block)
    release(stock)


def _call_parts_directly(block: nn.Module) -> None:
    """Skips torch's look-up and hook machinery, a twentieth of a step. The block's own hooks still run."""
    for parent in block.modules():
        for name, part in parent.named_children():
            vars(parent)[name] = part.forward
