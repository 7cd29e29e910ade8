"""Which next tokens would go on copying an earlier stretch of the text."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from degentui.repetition.loops import MAX_PERIOD

LONGEST = 48  # a longer copy counts as this long


def echoes(ids: Sequence[int], shortest: int, mismatch_cost: int = LONGEST) -> dict[int, int]:
    """Each such token, with the length of the copy so far. A token that differs shortens it by the cost."""
    if len(ids) < 2:
        return {}
    backwards = np.array(ids[: -MAX_PERIOD - LONGEST : -1])
    latest = np.pad(backwards, (0, LONGEST), constant_values=-1)[:LONGEST]
    # Row p - 1 is the end of the text as it stood p tokens ago, which `backwards[p - 1]` then followed.
    earlier = sliding_window_view(np.pad(backwards[1:], (0, LONGEST - 1), constant_values=-2), LONGEST)
    lengths = np.where(earlier == latest, 1, -mismatch_cost).cumsum(1).max(1)
    rows = np.flatnonzero(lengths >= shortest)
    rows = rows[lengths[rows].argsort()]  # so that a token's longest copy is the one that stays
    return dict(zip(backwards[rows].tolist(), lengths[rows].tolist(), strict=True))
