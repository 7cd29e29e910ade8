"""Choosing the kind of device that a model runs on, and its precision."""

import os
import subprocess

import torch

from degentui.errors import UserError, first_line
from degentui.model.packed_linear import native_bfloat16
from degentui.model.placement import is_out_of_memory
from degentui.records.events import Emit, Notice, ignore
from degentui.records.settings import Dtype

LISTING_SECONDS = 5


def choose_device(name: str, emit: Emit = ignore) -> torch.device:
    kind, _, index = name.partition(":")
    trouble = _gpu_trouble() if kind in ("auto", "cuda") else None
    gpus = torch.cuda.device_count() if not trouble and torch.cuda.is_available() else 0
    counts = {"cuda": gpus, "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    present = [kind for kind, count in counts.items() if count]
    if name == "auto":
        if trouble:
            emit(Notice(f"{trouble} Running on the CPU, which is far slower."))
        return torch.device(present[0])
    if trouble:
        raise UserError(trouble)
    if index not in ("", *map(str, range(counts.get(kind, 0)))) or kind not in present:
        raise UserError(
            f"Device {name} is not available here. Give --device one of: auto, {', '.join(present)}."
        )
    return torch.device(name)


def choose_dtype(
    name: Dtype, device: torch.device, saved_as: torch.dtype | None, training: bool = False
) -> torch.dtype:
    """Never float16, in which some models' activations overflow."""
    if name != "auto":
        return {"bfloat16": torch.bfloat16, "float32": torch.float32}[name]
    if device.type == "cuda":
        halve = torch.cuda.is_bf16_supported()
    elif device.type == "mps":
        halve = torch.backends.mps.is_macos_or_newer(14, 0)
    else:  # training needs stock layers, which take many times as long where the CPU emulates bfloat16
        halve = saved_as in (torch.bfloat16, torch.float16) and (not training or native_bfloat16())
    return torch.bfloat16 if halve else torch.float32


def _gpu_trouble() -> str | None:
    """Why this torch cannot use the machine's NVIDIA GPU. None if it can, or if there is none."""
    remedy = "Install a torch that suits it, from pytorch.org."
    if torch.cuda.is_available():
        reason = _kernel_failure()
    elif os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not _has_nvidia_gpu():
        reason = None
    elif torch.version.cuda is None:
        reason = "it was built without CUDA"
    else:
        reason = f"it needs a driver for CUDA {torch.version.cuda}"
    return (
        reason and f"This machine has a GPU, but torch {torch.__version__} cannot use it: {reason}. {remedy}"
    )


def _kernel_failure() -> str | None:
    try:
        torch.ones(1, device="cuda").item()
    except RuntimeError as error:  # a full GPU is found when the model is placed, and may have a free twin
        return None if is_out_of_memory(error) else first_line(error)
    return None


def _has_nvidia_gpu() -> bool:
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, timeout=LISTING_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return listing.stdout.startswith(b"GPU ")
