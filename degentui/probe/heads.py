"""A probe's two linear heads on one LayerNorm."""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class Reading(NamedTuple):
    score: float | None  # the gauge: the write-up's repetition label, predicted
    signal: float  # the alarm head: how likely it is that the reply is running away


NO_READING = Reading(None, 0.0)


class Heads(nn.Module):
    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(hidden_size)
        self.gauge = nn.Linear(hidden_size, 1)
        self.alarm = nn.Linear(hidden_size, 1)

    def forward(self, hidden: Tensor) -> Tensor:
        """[tokens, hidden] to [tokens, 2]. In float32, since deep residual streams are huge."""
        normed = self.norm(hidden.float())
        return torch.cat([self.gauge(normed), self.alarm(normed)], dim=-1).sigmoid()

    @torch.inference_mode()
    def read(self, hidden: Tensor) -> list[Reading]:
        """Rounded as they are saved, so that a resumed reply has the same risks."""
        return [Reading(round(score, 5), round(signal, 5)) for score, signal in self(hidden).tolist()]
