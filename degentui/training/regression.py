"""Fitting linear heads to hidden states."""

import copy
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, layer_norm, linear

from degentui.probe.heads import Heads
from degentui.training.examples import Example

LOOP_TOKENS = 192  # from a runaway's onset: later tokens are easy, and would drown the early ones
GAUGE_DECAY, ALARM_DECAY = 1e-3, 1e-2
ITERATIONS = 60
CHUNK = 8192


def fit_gauge(examples: Sequence[Example], positions: Sequence[Tensor], hidden: Tensor) -> Heads:
    """`hidden` has a row for each of each example's `positions`."""
    [heads] = fit_heads(examples, positions, hidden, torch.ones(len(examples), 1), alarm=False)
    return heads


def fit_heads(
    examples: Sequence[Example],
    positions: Sequence[Tensor],
    hidden: Tensor,
    uses: Tensor,
    trained: Heads | None = None,
    alarm: bool = True,
    caution: float = 1,
) -> list[Heads]:
    """A pair of heads for each column of `uses`, which is 1 for the examples that the pair is fitted on.

    All pairs are fitted at once, since reading the states is what takes the time. The norm and gauge of
    `trained` are kept as they are. `caution` multiplies the weight decay.
    """
    features, mean, deviation = _standardised(hidden)
    token_uses = uses.repeat_interleave(torch.tensor([len(picked) for picked in positions]), dim=0)
    pairs = [copy.deepcopy(trained) if trained else Heads(hidden.shape[1]) for _ in uses.T]

    def fit(
        name: str, target_of: Callable[[Example], Tensor], loss: Callable[..., Tensor], decay: float
    ) -> None:
        targets = torch.cat(
            [target_of(each)[picked] for each, picked in zip(examples, positions, strict=True)]
        )
        weights, biases = _fit(features, targets, token_uses, loss, caution * decay)
        for heads, weight, bias in zip(pairs, weights / deviation, biases, strict=True):
            _install(getattr(heads, name), heads.norm, weight, bias - weight @ mean)

    if not trained:
        fit("gauge", _gauge_targets, lambda logits, labels: (logits.sigmoid() - labels).square(), GAUGE_DECAY)
    if alarm:
        fit("alarm", _alarm_targets, partial(binary_cross_entropy_with_logits, reduction="none"), ALARM_DECAY)
    return pairs


@torch.no_grad()
def held_out_error(
    examples: Sequence[Example], positions: Sequence[Tensor], hidden: Tensor, heads: Sequence[Heads | None]
) -> float:
    """Both heads' mean squared errors, added. Each example has `heads` that never saw it, or is left out."""
    errors = []
    each_hidden = hidden.split([len(picked) for picked in positions])
    for example, picked, states, pair in zip(examples, positions, each_hidden, heads, strict=True):
        if pair:
            targets = torch.stack([_gauge_targets(example), _alarm_targets(example)], dim=1)
            errors.append((pair(states) - targets[picked]).square())
    return float(torch.cat(errors).nanmean(0).sum())


def _gauge_targets(example: Example) -> Tensor:
    """NaN leaves a token out."""
    labels = np.full(len(example.reply_ids), np.nan) if example.labels is None else example.labels
    return torch.tensor(labels, dtype=torch.float32)


def _alarm_targets(example: Example) -> Tensor:
    ended = example.outcome
    targets = torch.full((len(example.reply_ids),), 0.0 if ended.kind == "healthy" else torch.nan)
    if ended.kind == "runaway":
        targets[ended.onset : ended.onset + LOOP_TOKENS] = 1
    return targets


def _standardised(hidden: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each feature with mean 0 and variance 1 after the norm, since a few are huge otherwise."""
    features = torch.empty(hidden.shape)
    for rows, states in zip(features.split(CHUNK), hidden.split(CHUNK), strict=True):
        rows.copy_(layer_norm(states.float(), hidden.shape[1:]))
    mean = features.mean(0)
    deviation = (features.sub_(mean).norm(dim=0) / len(features) ** 0.5).clamp(min=1e-4)
    return features.div_(deviation), mean, deviation


@torch.no_grad()
def _install(head: nn.Linear, norm: nn.LayerNorm, weight: Tensor, bias: Tensor) -> None:
    """`weight` and `bias` are for a norm with no gain or shift of its own."""
    head.weight[0] = weight / norm.weight
    head.bias[0] = bias - head.weight[0] @ norm.bias


@torch.enable_grad()
def _fit(
    features: Tensor, targets: Tensor, uses: Tensor, loss_of: Callable[..., Tensor], decay: float
) -> tuple[Tensor, Tensor]:
    shares = uses * targets.isfinite()[:, None]
    shares, targets = shares / shares.sum(0).clamp(min=1), targets.nan_to_num()[:, None].expand_as(shares)
    # A row for each head: the other way round, both passes are several times slower on the CPU.
    weights = torch.zeros(uses.shape[1], features.shape[1], requires_grad=True)
    biases = torch.zeros(uses.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([weights, biases], max_iter=ITERATIONS, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        errors = loss_of(linear(features, weights, biases), targets)
        value = (errors * shares).sum() + decay * weights.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    return weights.detach(), biases.detach()
