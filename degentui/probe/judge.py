"""The small network that weighs the probe's readings and the text's evidence into one risk."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from degentui.repetition.evidence import FEATURES

WIDTH = 16


class Judge(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.hidden, self.output = nn.Linear(FEATURES, WIDTH), nn.Linear(WIDTH, 1)

    def forward(self, features: Tensor) -> Tensor:
        """[..., features] to a logit for each."""
        logits: Tensor = self.output(self.hidden(features).tanh())[..., 0]
        return logits

    @torch.inference_mode()
    def risks(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        return self.forward(torch.from_numpy(features)).sigmoid().numpy()
