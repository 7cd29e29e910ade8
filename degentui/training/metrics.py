"""How good a gauge and an alarm are."""

import math
import statistics
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from degentui.repetition.label import DEGENERATING
from degentui.repetition.outcome import Outcome
from degentui.training.examples import Example

DEADLINE = 256  # tokens after the onset
Z_95 = 1.96


def first_alarm(risks: Sequence[float], threshold: float) -> int | None:
    return next((index for index, risk in enumerate(risks) if risk >= threshold), None)


def alarm_figures(outcomes: Sequence[Outcome], alarms: Sequence[int | None]) -> dict[str, Any]:
    """By reply and with a deadline, since any token counter detects a runaway in the end."""
    pairs = list(zip(outcomes, alarms, strict=True))
    false_alarms = [alarm is not None for ended, alarm in pairs if ended.kind == "healthy"]
    delays = [
        (math.inf if alarm is None else alarm - ended.onset, ended.exact_cycle)
        for ended, alarm in pairs
        if ended.kind == "runaway"
    ]
    median_delay = statistics.median([delay for delay, exact in delays if exact] or [math.inf])
    return {
        "false_alarms": share(false_alarms),
        "recall": share([delay <= DEADLINE for delay, _ in delays]),
        "median_delay": median_delay if math.isfinite(median_delay) else None,
    }


def share(hits: Sequence[bool]) -> dict[str, Any]:
    """A count, with the 95% Wilson interval of its share."""
    count, total = sum(hits), len(hits)
    if not total:
        return {"count": 0, "of": 0, "interval": [0.0, 1.0]}
    centre = count + Z_95**2 / 2
    spread = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4)
    interval = [round(abs(centre + side * spread) / (total + Z_95**2), 3) for side in (-1, 1)]
    return {"count": count, "of": total, "interval": interval}


def gauge_figures(examples: Sequence[Example], scores: Sequence[Sequence[float]]) -> dict[str, float | None]:
    """Over every token that has a label."""
    labelled = [
        (each.labels, got) for each, got in zip(examples, scores, strict=True) if each.labels is not None
    ]
    truth, predicted = (np.concatenate(column) for column in zip(*labelled, strict=True))
    return {
        "auc": _auc(predicted[truth >= DEGENERATING], predicted[truth < DEGENERATING]),
        "pearson": round(float(np.corrcoef(truth, predicted)[0, 1]), 3),
        "rmse": round(float(np.sqrt(np.mean((truth - predicted) ** 2))), 3),
    }


def _auc(positives: NDArray[np.float64], negatives: NDArray[np.float64]) -> float | None:
    if not len(positives) or not len(negatives):
        return None
    negatives = np.sort(negatives)
    below, not_above = negatives.searchsorted(positives, "left"), negatives.searchsorted(positives, "right")
    return round(float((below + not_above).mean() / 2 / len(negatives)), 3)
