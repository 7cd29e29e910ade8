"""How a finished reply turned out: the ground truth for fitting and measuring an alarm."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from degentui.records.measures import DEGENERATING, WINDOW
from degentui.repetition.label import token_labels, window_repetition
from degentui.repetition.loops import exact_cycle_period, exact_loop

RUNAWAY_REPETITION = 0.55
CYCLE_COPIES, CYCLE_TOKENS = 3, 96
ONSET_LEAD = 64


class Outcome(NamedTuple):
    kind: Literal["healthy", "runaway", "neither"]
    onset: int = 0  # of a runaway
    exact_cycle: bool = False


def outcome(ids: Sequence[int], *, ended_by_itself: bool, hit_cap: bool) -> Outcome:
    if ended_by_itself:
        labels = token_labels(ids)
        return Outcome("healthy" if labels is None or labels.max() < DEGENERATING else "neither")
    repetition = window_repetition(ids)
    if not hit_cap or not len(repetition) or repetition[-1] < RUNAWAY_REPETITION:
        return Outcome("neither")
    if period := exact_cycle_period(ids, CYCLE_COPIES, CYCLE_TOKENS):
        return Outcome("runaway", exact_loop(ids, period).start, exact_cycle=True)
    calm_windows = np.flatnonzero(repetition < RUNAWAY_REPETITION)
    first_high_window = int(calm_windows[-1]) + 1 if len(calm_windows) else 0
    return Outcome("runaway", first_high_window + WINDOW - 1 - ONSET_LEAD)
