"""Fitting both heads to a frozen model's hidden states."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, layer_norm, mse_loss

from degentui.probe.heads import Heads
from degentui.training.examples import Example

LOOP_TOKENS = 192  # from a runaway's onset: later tokens are easy, and would drown the early ones
GAUGE_DECAY, ALARM_DECAY = 1e-3, 1e-2
ITERATIONS = 60


def fit_heads(examples: Sequence[Example], hidden: Sequence[Tensor]) -> Heads:
    """`hidden` holds [reply tokens, hidden] for each example."""
    heads = Heads(hidden[0].shape[-1])
    _standardise(heads.norm, hidden)
    gauge_rows, alarm_rows = [], []
    for example, states in zip(examples, hidden, strict=True):
        if example.labels is not None:
            gauge_rows.append((states, torch.from_numpy(example.labels).float()))
        if example.outcome.kind == "healthy":
            alarm_rows.append((states, torch.zeros(len(states))))
        elif example.outcome.kind == "runaway":
            looping = states[example.outcome.onset :][:LOOP_TOKENS]
            alarm_rows.append((looping, torch.ones(len(looping))))
    _fit(heads.gauge, heads.norm, gauge_rows, lambda logits, y: mse_loss(logits.sigmoid(), y), GAUGE_DECAY)
    _fit(heads.alarm, heads.norm, alarm_rows, binary_cross_entropy_with_logits, ALARM_DECAY)
    return heads


@torch.no_grad()
def _standardise(norm: nn.LayerNorm, hidden: Sequence[Tensor]) -> None:
    """Sets the norm's gain and bias to give each feature mean 0 and variance 1: a few are huge otherwise."""
    deviation, mean = torch.std_mean(
        torch.cat([layer_norm(states.float(), norm.normalized_shape) for states in hidden]), dim=0
    )
    norm.weight.copy_(1 / deviation.clamp(min=1e-4))
    norm.bias.copy_(-mean * norm.weight)


def _fit(
    head: nn.Linear,
    norm: nn.LayerNorm,
    rows: Sequence[tuple[Tensor, Tensor]],
    loss_of: Callable[[Tensor, Tensor], Tensor],
    decay: float,
) -> None:
    with torch.no_grad():
        features = torch.cat([norm(states.float()) for states, _ in rows])
    targets = torch.cat([wanted for _, wanted in rows])
    for parameter in head.parameters():
        nn.init.zeros_(parameter)  # so that a fit has no seed
    optimiser = torch.optim.LBFGS(head.parameters(), max_iter=ITERATIONS, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        value = loss_of(features @ head.weight[0] + head.bias, targets) + decay * head.weight.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
