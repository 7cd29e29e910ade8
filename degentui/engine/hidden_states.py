"""Reading blocks' outputs for text that is already written."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from degentui.model.loading import Model
from degentui.probe.hook import reading_block

SOFTMAX_ROWS = 256


class Passage(NamedTuple):
    """A row for each reply token."""

    hidden: list[Tensor]  # for each block, at the token's own position
    logprobs: list[float]
    entropies: list[float]  # of the distribution that the token came from


class _BlocksRead(Exception):
    """Ends the pass, since later blocks would be wasted work."""


def read_reply(
    model: Model,
    prompt_ids: Sequence[int],
    reply_ids: Sequence[int],
    blocks: Sequence[int],
    probabilities: bool = False,
) -> Passage:
    """One pass, which goes past the last of `blocks` only for `probabilities`. Gradients flow if enabled."""
    if not blocks and not probabilities:
        return Passage([], [], [])
    hidden: dict[int, Tensor] = {}

    def keep(block: int, states: Tensor) -> None:
        hidden[block] = states[len(prompt_ids) :]
        # In training the model ends here anyway, and a checkpointed block must finish.
        if block == max(blocks) and not probabilities and not model.network.training:
            raise _BlocksRead

    tokens = torch.tensor([[*prompt_ids, *reply_ids]], device=model.network.device)
    wanted = len(reply_ids) + 1 if probabilities else 1
    with ExitStack() as hooks, suppress(_BlocksRead):
        for block in set(blocks):
            hooks.enter_context(reading_block(model.blocks[block], partial(keep, block)))
        output = model.network(input_ids=tokens, use_cache=False, logits_to_keep=wanted)
    passage = Passage([hidden[block] for block in blocks], [], [])
    if probabilities:
        logits, chosen = output.logits[0, -wanted:-1], tokens[0, len(prompt_ids) :, None]
        for rows, ids in zip(logits.split(SOFTMAX_ROWS), chosen.split(SOFTMAX_ROWS), strict=True):
            every = rows.float().log_softmax(-1)
            passage.logprobs.extend(every.gather(1, ids)[:, 0].tolist())
            passage.entropies.extend((-every.exp() * every).nansum(-1).tolist())
    return passage
