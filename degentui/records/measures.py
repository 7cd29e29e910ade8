"""The numbers that a token can have, each from 0 to 1 and under its own name."""

import math
from collections.abc import Sequence
from typing import Literal, get_args

from degentui.records.reply import Reply

# The write-up's label: its window in tokens, its n-gram, and its threshold.
WINDOW, NGRAM, DEGENERATING = 256, 2, 0.8

Measure = Literal["score", "risk", "label", "probability"]
MEASURES: tuple[Measure, ...] = get_args(Measure)
LISTS = {"score": "heats", "risk": "risks", "label": "labels", "probability": "logprobs"}


def value_of(reply: Reply, measure: Measure, token: int) -> float | None:
    """None where it is not known. A text measure stands in for a missing score: see `name_of`."""
    values: Sequence[float | None] = getattr(reply, LISTS[measure])
    value = values[token] if 0 <= token < len(values) else None
    if value is None or math.isnan(value):
        return None
    return math.exp(min(value, 0)) if measure == "probability" else value


def name_of(reply: Reply, measure: Measure, token: int = -1) -> str:
    if reply.scores and reply.scores[min(token, len(reply.scores) - 1)] is None:
        return {"score": "text measure", "risk": "text rule"}.get(measure, measure)
    return measure


def known_measures(reply: Reply) -> list[Measure]:
    return [measure for measure in MEASURES if value_of(reply, measure, 0) is not None]
