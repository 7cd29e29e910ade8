"""Choosing the next token."""

import random
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from degentui.records.settings import Sampling

FIRST_CANDIDATES = 64


def random_draw(seed: int, branch: int, index: int) -> float:
    """A token's one random number. It has no state that a rewind or a pause could disturb."""
    return random.Random(f"{seed}/{branch}/{index}").random()


def log_probabilities(logits: Tensor) -> Tensor:
    logprobs = logits.log_softmax(-1)
    if logprobs[0].isnan():  # one NaN or infinity spoils them all
        raise FloatingPointError("the model's output is not a number; try --dtype float32")
    return logprobs


def lowered(logits: Tensor, amounts: Mapping[int, float]) -> Tensor:
    if not amounts:
        return logits
    ids = torch.tensor(list(amounts), device=logits.device)
    return logits.index_add(0, ids, logits.new_tensor(list(amounts.values())), alpha=-1)


def choose_token(logits: Tensor, sampling: Sampling, draw: float, earlier_ids: Sequence[int] = ()) -> int:
    if sampling.repetition_penalty != 1:
        logits, seen = logits.clone(), list(set(earlier_ids))
        penalty = sampling.repetition_penalty
        logits[seen] = torch.where(logits[seen] > 0, logits[seen] / penalty, logits[seen] * penalty)
    if sampling.temperature < 1e-5:  # dividing by less could overflow
        return int(logits.argmax())
    if sampling.top_k:
        logits = logits.masked_fill(
            logits < logits.topk(min(sampling.top_k, len(logits))).values[-1], -torch.inf
        )
    probabilities = (logits / sampling.temperature).softmax(-1)
    if sampling.top_p >= 1:
        return _pick(probabilities.cumsum(-1), draw)
    cumulative, ids = _nucleus(probabilities, sampling.top_p)
    return int(ids[_pick(cumulative, draw)])


def _pick(cumulative: Tensor, draw: float) -> int:
    return int(torch.searchsorted(cumulative, (1 - draw) * cumulative[-1]))


def _nucleus(probabilities: Tensor, top_p: float) -> tuple[Tensor, Tensor]:
    """The likeliest tokens that make up `top_p`. It avoids sorting the whole vocabulary, which is slow."""
    count = FIRST_CANDIDATES
    while True:
        top = probabilities.topk(min(count, len(probabilities)))
        cumulative = top.values.cumsum(-1)
        if cumulative[-1] >= top_p or count >= len(probabilities):
            return cumulative[: int((cumulative < top_p).sum()) + 1], top.indices
        count *= 16
