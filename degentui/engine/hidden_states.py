"""Reading a block's output for text that is already written."""

from collections.abc import Sequence
from contextlib import suppress

import torch
from torch import Tensor

from degentui.model.loading import Model
from degentui.probe.hook import reading_block


class _BlockReached(Exception):
    """Ends the pass, since later blocks would be wasted work."""


@torch.no_grad()
def reply_hidden_states(
    model: Model, prompt_ids: Sequence[int], reply_ids: Sequence[int], block: int
) -> Tensor:
    """One pass, and a row for each reply token at its own position: [reply tokens, hidden]."""
    outputs: list[Tensor] = []

    def keep_and_stop(hidden: Tensor) -> None:
        outputs.append(hidden)
        raise _BlockReached

    tokens = torch.tensor([[*prompt_ids, *reply_ids]], device=model.network.device)
    with reading_block(model.blocks[block], keep_and_stop), suppress(_BlockReached):
        model.network(input_ids=tokens, use_cache=False)
    return outputs[0][len(prompt_ids) :]
