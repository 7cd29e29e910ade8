"""Pushing a block's output away from the direction in which the alarm head sees a loop."""

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from degentui.probe.heads import Heads


@torch.no_grad()
def loop_direction(heads: Heads) -> Tensor:
    """Of unit length, in the residual stream. The norm takes out the mean, so this has none."""
    direction = heads.alarm.weight[0] * heads.norm.weight
    return nn.functional.normalize(direction - direction.mean(), dim=0)


def steering_block(block: nn.Module, direction: Tensor, strength: float) -> RemovableHandle:
    """`strength` is a share of each state's length. Hooks that were there first see the state unchanged."""

    def hook(_block: nn.Module, _inputs: object, output: Tensor | tuple[Tensor, ...]) -> object:
        hidden = output[0] if isinstance(output, tuple) else output
        pushed = hidden - (strength * hidden.norm(dim=-1, keepdim=True) * direction).to(hidden.dtype)
        return (pushed, *output[1:]) if isinstance(output, tuple) else pushed

    return block.register_forward_hook(hook)
