"""Choosing where a model runs, and in which precision."""

import torch

from degentui.errors import UserError
from degentui.records.settings import Dtype


def choose_device(name: str) -> torch.device:
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    counts = {"cuda": gpus, "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    present = [kind for kind, count in counts.items() if count]
    if name == "auto":
        return torch.device(present[0])
    kind, _, index = name.partition(":")
    if index not in ("", *map(str, range(counts.get(kind, 0)))) or kind not in present:
        raise UserError(
            f"Device {name} is not available here. Give --device one of: auto, {', '.join(present)}."
        )
    return torch.device(name)


def choose_dtype(name: Dtype, device: torch.device, saved_as: torch.dtype | None) -> torch.dtype:
    """Never float16, in which some models' activations overflow."""
    if name != "auto":
        return {"bfloat16": torch.bfloat16, "float32": torch.float32}[name]
    if device.type == "cuda":
        halve = torch.cuda.is_bf16_supported()
    elif device.type == "mps":
        halve = torch.backends.mps.is_macos_or_newer(14, 0)
    else:
        halve = saved_as in (torch.bfloat16, torch.float16)
    return torch.bfloat16 if halve else torch.float32
