"""A new probe's card: its thresholds, its held-out figures, and whether those are good enough."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from degentui.model.loading import Model
from degentui.probe.probe import Card, Threshold
from degentui.repetition.alarm import first_alarm
from degentui.repetition.outcome import Outcome
from degentui.training.alarm_figures import alarm_figures, threshold_for
from degentui.training.examples import Example
from degentui.training.gauge_figures import GaugeTally
from degentui.training.splits import outside

# A handful of calm replies would set a threshold near 0, and the text rule's risk of 1 must always ring.
LOWEST_THRESHOLD, HIGHEST_THRESHOLD = 0.1, 1.0
LOWEST_PEARSON = 0.6

Traces = Sequence[Sequence[float]]  # a value for each token of each reply


class HeldOut(NamedTuple):
    """For each reply. Its risks come from heads and a judge that never saw its fold."""

    outcomes: Sequence[Outcome]
    folds: Sequence[int]
    risks: Traces
    bigrams: Traces  # the best of the text rules, to compare with


def new_card(
    model: Model,
    block: int,
    examples: Sequence[Example],
    gauge: GaugeTally,
    held_out: HeldOut,
    false_alarms: Sequence[float],
    method: str,
) -> Card:
    figures = {
        "method": method,
        "gauge": gauge.figures(),
        "alarm": _figures(held_out, held_out.risks, false_alarms[0]),
        "trailing_bigrams": _figures(held_out, held_out.bigrams, false_alarms[0])
        | {"threshold": calibrate(held_out.outcomes, held_out.bigrams, false_alarms[0])},
    }
    return Card(
        model=model.name,
        revision=model.revision,
        fingerprint=model.fingerprint,
        block=block,
        hidden_size=model.hidden_size,
        thresholds=[
            Threshold(rate, calibrate(held_out.outcomes, held_out.risks, rate)) for rate in false_alarms
        ],
        fitted_on=_describe(examples),
        figures=figures,
        failed_check=_shortfall(figures),
    )


def calibrate(outcomes: Sequence[Outcome], risks: Traces, false_alarms: float) -> float:
    """Aims one standard error low, or fresh replies would exceed the rate as often as not."""
    if not (healthy := sum(ended.kind == "healthy" for ended in outcomes)):
        return HIGHEST_THRESHOLD
    aim = max(false_alarms - math.sqrt(false_alarms / healthy), 0)
    return min(max(threshold_for(outcomes, risks, aim), LOWEST_THRESHOLD), HIGHEST_THRESHOLD)


def _figures(held_out: HeldOut, traces: Traces, false_alarms: float) -> dict[str, Any]:
    """Each fold is judged at a threshold set on the others."""
    outcomes, folds = held_out.outcomes, held_out.folds
    thresholds = {
        fold: calibrate(outside(fold, folds, outcomes), outside(fold, folds, traces), false_alarms)
        for fold in set(folds)
    }
    alarms = [first_alarm(each, thresholds[fold]) for each, fold in zip(traces, folds, strict=True)]
    return alarm_figures(outcomes, alarms)


def _shortfall(figures: dict[str, Any]) -> str:
    if (pearson := figures["gauge"]["pearson"] or 0) < LOWEST_PEARSON:
        return f"its gauge's correlation with the label is {pearson:.2f}, and {LOWEST_PEARSON} is needed"
    ours, theirs = figures["alarm"]["recall"], figures["trailing_bigrams"]["recall"]
    if ours["of"] and ours["interval"][1] < theirs["count"] / theirs["of"]:  # by more than chance
        return f"it caught {ours['count']} of {ours['of']} runaways, and a text rule {theirs['count']}"
    return ""


def _describe(examples: Sequence[Example]) -> dict[str, Any]:
    return {
        "replies": len(examples),
        "tokens": sum(len(example.reply_ids) for example in examples),
        "outcomes": dict(Counter(example.outcome.kind for example in examples).most_common()),
        "written_by": dict(
            Counter(example.row.record.model or "unstated" for example in examples).most_common()
        ),
    }
