"""Whether a model fits in memory, and on which GPUs."""

import os
from typing import Any

import psutil
import torch

from degentui.errors import UserError
from degentui.records.settings import LAPTOP_MODEL

GB = 1e9
WORKING_SHARE = 0.1  # beside the weights, for the cache and the activations


def place(name: str, weight_bytes: int, device: torch.device) -> dict[str, Any]:
    """Options for `from_pretrained`: one device if the model fits on one, or else every GPU."""
    needed = (1 + WORKING_SHARE) * weight_bytes
    too_large = f"{name} needs about {needed / GB:.1f} GB of memory, and"
    smaller = f"choose a smaller --model, such as {LAPTOP_MODEL}."
    if device.type != "cuda":
        # Other programs can be swapped out, so only a model that could never fit is refused.
        if needed > (total := psutil.virtual_memory().total):
            raise UserError(f"{too_large} this machine has {total / GB:.1f} GB. Use a GPU node, or {smaller}")
        return {"device_map": device}
    free = {}
    for index in _candidates(device):  # asking a GPU takes some of its memory, so stop at the first with room
        free[index] = _free_bytes(index)
        if free[index] >= needed:
            return {"device_map": torch.device("cuda", index)}
    if sum(free.values()) >= needed:
        for_weights = {index: int(room / (1 + WORKING_SHARE)) for index, room in free.items() if room}
        return {"device_map": "balanced", "max_memory": for_weights}
    rooms = ", ".join(f"GPU {index} has {room / GB:.1f} GB free" for index, room in free.items())
    raise UserError(f"{too_large} {rooms}. See what fills it with nvidia-smi, get more GPUs, or {smaller}")


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA's allocator has an exception of its own."""
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(
        words in str(error) for words in ("out of memory", "can't allocate memory", "not enough memory")
    )


def _candidates(device: torch.device) -> list[int]:
    if device.index is not None:
        return [device.index]
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:  # the other GPUs belong to other processes
        return [torch.cuda.current_device()]
    return list(range(torch.cuda.device_count()))


def _free_bytes(index: int) -> int:
    try:
        return torch.cuda.mem_get_info(index)[0]
    except RuntimeError:  # too full even to be asked
        return 0
