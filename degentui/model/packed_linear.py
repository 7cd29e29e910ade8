"""Linear layers on fbgemm's prepacked 16-bit weights. Every private torch operator is in this file.

Decoding is bound by how fast weights stream from memory. This kernel reads 16-bit weights at nearly that
limit, computes in float32, and needs only AVX2, where bfloat16 kernels need a recent server CPU.
"""

import torch
from torch import Tensor, nn


def available() -> bool:
    return "fbgemm" in torch.backends.quantized.supported_engines and hasattr(
        torch.ops.quantized, "linear_dynamic_fp16"
    )


def native_bfloat16() -> bool:
    return bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


class PackedLinear(nn.Module):
    """One product for layers that read the same input. Their outputs come side by side."""

    def __init__(self, *layers: nn.Linear, order: Tensor | None = None) -> None:
        """With an `order`, the outputs come in that one."""
        super().__init__()
        rows = slice(None) if order is None else order
        weight = torch.cat([layer.weight for layer in layers])[rows].float()
        bias = None if layers[0].bias is None else torch.cat([layer.bias for layer in layers])[rows].float()
        self._packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)
        self._multiply = torch.ops.quantized.linear_dynamic_fp16.default._op  # its wrapper serves tracing

    def forward(self, x: Tensor) -> Tensor:
        product: Tensor = self._multiply(x, self._packed)
        return product
