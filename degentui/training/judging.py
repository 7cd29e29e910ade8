"""Fitting the judge, which turns a token's evidence into its risk.

It learns from whole replies, as it is measured: one high token spoils a healthy reply, and one high
token before a deadline catches a runaway.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import softplus

from degentui.probe.judge import Judge
from degentui.repetition.evidence import PROBE_FEATURES, Clues
from degentui.repetition.outcome import Outcome
from degentui.training.alarm_figures import DEADLINE

# Tokens counted from a runaway's onset. Some show before it, since the first copy is often a near copy.
OFFSETS = torch.arange(-32, DEADLINE, 4)
SOON, SOON_WEIGHT = 40, 0.25
FALSE_ALARM_WEIGHT = 6.0
TOKEN_WEIGHT = 0.1  # keeps the risk high all through a loop, and low all through a healthy reply
NOISE, DECAY = 0.2, 2e-4
ROUNDS, STEPS, LEARNING_RATE = 6, 40, 0.03
WATCHED = 8  # a round looks at this many of a healthy reply's riskiest tokens, and as many random ones


@torch.enable_grad()
def fit_judge(outcomes: Sequence[Outcome], clues: Sequence[Clues], with_probe: bool = True) -> Judge:
    healthy, runaways = _judged_tokens(outcomes, clues)
    every = torch.cat([*healthy, *runaways])
    mean, scale = every.mean(0), 1 / every.std(0).clamp(min=1e-2)
    if not with_probe:
        scale[:PROBE_FEATURES] = 0
    healthy, looping = [(each - mean) * scale for each in healthy], (runaways - mean) * scale
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        judge = _train(healthy, looping)
    with torch.no_grad():  # from here on it reads features as they come
        judge.hidden.weight.mul_(scale)
        judge.hidden.bias.sub_(judge.hidden.weight @ mean)
    return judge


def _judged_tokens(outcomes: Sequence[Outcome], clues: Sequence[Clues]) -> tuple[list[Tensor], Tensor]:
    """Each healthy reply's features, and the runaways' at `OFFSETS`. Requested repeats are never judged."""
    healthy, runaways = [], []
    for ended, each in zip(outcomes, clues, strict=True):
        features = torch.from_numpy(each.features[~each.asked_for])
        if ended.kind == "healthy":
            healthy.append(features)
        elif ended.kind == "runaway":
            onset = int((~each.asked_for[: ended.onset]).sum())
            runaways.append(features[(onset + OFFSETS).clamp(0, len(features) - 1)])
    return healthy, torch.stack(runaways)


def _train(healthy: Sequence[Tensor], looping: Tensor) -> Judge:
    judge = Judge()
    optimiser = torch.optim.Adam(judge.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, ROUNDS * STEPS)
    for _ in range(ROUNDS):
        calm = torch.stack([_watched_tokens(judge, features) for features in healthy])
        for _ in range(STEPS):
            optimiser.zero_grad()
            loss = _loss(*(judge(each + NOISE * torch.randn_like(each)) for each in (calm, looping)))
            weights = judge.hidden.weight.square().sum() + judge.output.weight.square().sum()
            (loss + DECAY * weights).backward()
            optimiser.step()
            schedule.step()
    return judge


@torch.no_grad()
def _watched_tokens(judge: Judge, features: Tensor) -> Tensor:
    riskiest = judge(features).argsort(descending=True)[torch.arange(WATCHED) % len(features)]
    return features[torch.cat([riskiest, torch.randint(len(features), (WATCHED,))])]


def _loss(calm: Tensor, looping: Tensor) -> Tensor:
    """Both are logits: [replies, tokens]."""
    late, missed = (softplus(-each.amax(1)).mean() for each in (looping[:, OFFSETS < SOON], looping))
    false_alarms = softplus(calm.amax(1)).mean()
    by_reply = FALSE_ALARM_WEIGHT * false_alarms + SOON_WEIGHT * late + (1 - SOON_WEIGHT) * missed
    calm_tokens, looping_tokens = calm[:, WATCHED:], looping[:, OFFSETS >= 0]
    by_token = FALSE_ALARM_WEIGHT * softplus(calm_tokens).mean() + softplus(-looping_tokens).mean()
    return by_reply + TOKEN_WEIGHT * by_token
