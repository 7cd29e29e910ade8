"""How well an alarm does, reply by reply and with a deadline."""

import math
import statistics
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from degentui.repetition.outcome import Outcome

DEADLINE = 256
Z_95 = 1.96


def threshold_for(outcomes: Sequence[Outcome], values: Sequence[ArrayLike], false_alarms: float) -> float:
    """The lowest at which no more than that share of the healthy replies alarm."""
    pairs = zip(outcomes, values, strict=True)
    peaks = sorted((float(np.max(each)) for ended, each in pairs if ended.kind == "healthy"), reverse=True)
    return round(peaks[int(false_alarms * len(peaks))] + 2e-5, 5)


def alarm_figures(outcomes: Sequence[Outcome], alarms: Sequence[int | None]) -> dict[str, Any]:
    pairs = list(zip(outcomes, alarms, strict=True))
    runaways = [(ended, delay(ended, alarm)) for ended, alarm in pairs if ended.kind == "runaway"]
    return {
        "false_alarms": share([alarm is not None for ended, alarm in pairs if ended.kind == "healthy"]),
        "recall": share([late <= DEADLINE for _, late in runaways]),
        "caught_at_all": share([math.isfinite(late) for _, late in runaways]),
        "delay": median([late for ended, late in runaways if ended.exact_cycle]),
    }


def delay(ended: Outcome, alarm: int | None) -> float:
    return math.inf if alarm is None else alarm - ended.onset


def share(hits: Sequence[bool]) -> dict[str, Any]:
    """A count, with the 95% Wilson interval of its share."""
    count, total = sum(hits), len(hits)
    if not total:
        return {"count": 0, "of": 0, "interval": [0.0, 1.0]}
    centre = count + Z_95**2 / 2
    spread = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4)
    interval = [round(abs(centre + side * spread) / (total + Z_95**2), 3) for side in (-1, 1)]
    return {"count": count, "of": total, "interval": interval}


def median(values: Sequence[float]) -> dict[str, Any]:
    """With its 95% interval, from the ranks. None stands for a value with no bound."""
    ordered = sorted(values)
    rank = math.floor((len(ordered) - Z_95 * math.sqrt(len(ordered))) / 2)
    ends = (ordered[rank - 1], ordered[-rank]) if rank >= 1 else (math.inf, math.inf)
    middle = statistics.median(ordered) if ordered else math.inf
    middle_or_none, *interval = (value if math.isfinite(value) else None for value in (middle, *ends))
    return {"median": middle_or_none, "of": len(ordered), "interval": interval}
