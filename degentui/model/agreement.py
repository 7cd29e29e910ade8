"""Checking a faster way to run a model against the plain one."""

from typing import Any

import torch
from torch import Tensor

from degentui.errors import first_line
from degentui.records.events import Emit, Notice, Progress

TRIAL_TEXT = "The river rises in the hills, and runs down to the sea past three old towns."
TOLERANCE = 0.15  # rounding in bfloat16 comes to a few hundredths, and a wrong kernel to about 1


def require_agreement(fast: Tensor, plain: Tensor) -> None:
    """Of logits, [tokens, vocabulary]. Each token's gap counts against the spread of its plain logits."""
    fast, plain = (each - each.mean(-1, keepdim=True) for each in (fast.float().cpu(), plain.float().cpu()))
    gap = float(((fast - plain).norm(dim=-1) / plain.norm(dim=-1)).max())
    if not gap <= TOLERANCE:
        raise ValueError(f"its logits are {gap:.0%} off")


@torch.no_grad()
def move_if_sound(network: Any, tokenizer: Any, device: torch.device, emit: Emit) -> None:
    """From the CPU, and back again if the device disagrees with it. MPS can go wrong without an error."""
    emit(Progress(f"Checking {device.type} against the CPU"))
    tokens = torch.tensor([tokenizer.encode(TRIAL_TEXT)])
    plain = network(input_ids=tokens, use_cache=False).logits[0]
    try:
        read = network.to(device)(input_ids=tokens[:, :-1].to(device), use_cache=True)
        stepped = network(input_ids=tokens[:, -1:].to(device), cache=read.cache, use_cache=True)
        require_agreement(torch.cat([read.logits[0], stepped.logits[0]]), plain)
    except (RuntimeError, TypeError, ValueError) as error:
        network.to("cpu")
        emit(Notice(f"Running on the CPU, since {device.type} failed a check: {first_line(error)}."))
