"""Bigram repetition, and the write-up's label."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

WINDOW = 256
DEGENERATING = 0.8


def window_repetition(ids: Sequence[int], window: int = WINDOW) -> NDArray[np.float64]:
    """One minus the share of distinct bigrams, for each full window."""
    bigrams, per_window = list(pairwise(ids)), window - 1
    counts: Counter[tuple[int, int]] = Counter()
    distinct = []
    for position, bigram in enumerate(bigrams):
        counts[bigram] += 1
        if position >= per_window - 1:
            distinct.append(len(counts))
            leaving = bigrams[position - per_window + 1]
            counts[leaving] -= 1
            if not counts[leaving]:
                del counts[leaving]
    return 1 - np.array(distinct, dtype=np.float64) / per_window


def trailing_repetition(ids: Sequence[int]) -> float:
    """That of the last window alone, or 0 before there is one."""
    return 1 - len(set(pairwise(ids[-WINDOW:]))) / (WINDOW - 1) if len(ids) >= WINDOW else 0.0


def token_labels(ids: Sequence[int], window: int = WINDOW) -> NDArray[np.float64] | None:
    """Each token's mean over the windows that hold it, or None for a reply shorter than a window.

    It looks ahead, so it is for finished replies only.
    """
    repetition = window_repetition(ids, window)
    if not len(repetition):
        return None
    sums = np.concatenate([[0.0], np.cumsum(repetition)])
    positions = np.arange(len(ids))
    first = np.maximum(positions - window + 1, 0)
    end = np.minimum(positions + 1, len(repetition))
    return np.asarray((sums[end] - sums[first]) / (end - first))
