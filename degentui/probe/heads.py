"""The linear heads that read a block's output."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn


class Reading(NamedTuple):
    score: float | None  # the gauge: the write-up's repetition label, predicted
    signal: float  # the alarm head: how likely it is that the reply is running away


NO_READING = Reading(None, 0.0)


class Reader(nn.Module):
    """Takes [tokens, hidden] to [tokens, 2]. In float32, since deep residual streams are huge."""

    digits: int

    @torch.inference_mode()
    def read(self, hidden: Tensor) -> list[Reading]:
        return self.rounded(self(hidden))

    def rounded(self, outputs: Tensor) -> list[Reading]:
        """As they are saved, so that a resumed reply has the same risks."""
        pairs = outputs.tolist()
        if not math.isfinite(sum(map(sum, pairs))):
            raise FloatingPointError("the model's states are not numbers; try --dtype float32")
        return [Reading(round(score, self.digits), round(signal, self.digits)) for score, signal in pairs]


class Heads(Reader):
    """The gauge and the alarm head, on one LayerNorm."""

    digits = 5

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(hidden_size)
        self.gauge = nn.Linear(hidden_size, 1)
        self.alarm = nn.Linear(hidden_size, 1)

    def forward(self, hidden: Tensor) -> Tensor:
        normed = self.norm(hidden.float())
        return torch.cat([self.gauge(normed), self.alarm(normed)], dim=-1).sigmoid()


class OneHead(Reader):
    """The authors' kind, whose one output serves as both readings."""

    digits = 20  # their thresholds can lie within a float32's last bit of 1

    def __init__(self, norm: nn.Module, hidden_size: int) -> None:
        super().__init__()
        self.norm, self.linear = norm, nn.Linear(hidden_size, 1)

    def forward(self, hidden: Tensor) -> Tensor:
        output: Tensor = self.linear(self.norm(hidden.float())).sigmoid()
        return output.expand(-1, 2)
