"""Linear layers on fbgemm's prepacked 16-bit weights. Every private torch operator is in this file.

Decoding is bound by how fast weights stream from memory. This kernel reads 16-bit weights at nearly that
limit, computes in float32, and needs only AVX2, where bfloat16 kernels need a recent server CPU.
"""

import warnings
from collections.abc import Sequence

import torch
from torch import Tensor, nn


def available() -> bool:
    return "fbgemm" in torch.backends.quantized.supported_engines and hasattr(
        torch.ops.quantized, "linear_dynamic_fp16"
    )


class _Product:
    """One matrix product for several layers that read the same input."""

    def __init__(self, layers: Sequence[nn.Linear]) -> None:
        weight = torch.cat([layer.weight for layer in layers]).float()
        bias = None if layers[0].bias is None else torch.cat([layer.bias for layer in layers]).float()
        with warnings.catch_warnings(action="ignore"):  # the operator is deprecated
            self.packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)
        self.multiply = torch.ops.quantized.linear_dynamic_fp16.default._op  # its wrapper only serves tracing
        self.sizes = [layer.out_features for layer in layers]
        self.input: Tensor | None = None
        self.outputs: dict[int, Tensor] = {}

    def take(self, part: int, x: Tensor) -> Tensor:
        if len(self.sizes) == 1:
            whole: Tensor = self.multiply(x, self.packed)
            return whole
        if x is not self.input or part not in self.outputs:
            self.input = x
            self.outputs = dict(enumerate(self.multiply(x, self.packed).split_with_sizes(self.sizes, -1)))
        output = self.outputs.pop(part)
        if not self.outputs:
            self.input = None  # or every block would keep a long prompt's activations alive
        return output


class PackedLinear(nn.Module):
    def __init__(self, product: _Product, part: int) -> None:
        super().__init__()
        self.product, self.part = product, part

    def forward(self, x: Tensor) -> Tensor:
        return self.product.take(self.part, x)


def pack(layers: Sequence[nn.Linear]) -> list[PackedLinear]:
    """Stand-ins for `layers`, which share one product when they are given the same tensor."""
    product = _Product(layers)
    return [PackedLinear(product, part) for part in range(len(layers))]
