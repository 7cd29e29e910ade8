"""Bigram repetition, and the write-up's label."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

WINDOW = 256
NGRAM = 2
DEGENERATING = 0.8


def _repeats(ids: Sequence[int], window: int, ngram: int) -> NDArray[np.int64]:
    """For each full window, how many of its n-grams are not the first of their kind in it."""
    windows = max(len(ids) - window + 1, 0)
    last_seen: dict[tuple[int, ...], int] = {}
    changes = [0] * (windows + 1)
    for position, gram in enumerate(zip(*(ids[offset:] for offset in range(ngram)), strict=False)):
        if gram in last_seen:  # it is a repeat in the windows that hold both it and the one before
            first, end = max(position + ngram - window, 0), min(last_seen[gram] + 1, windows)
            if first < end:
                changes[first] += 1
                changes[end] -= 1
        last_seen[gram] = position
    return np.cumsum(changes[:-1], dtype=np.int64)


def window_repetition(ids: Sequence[int], window: int = WINDOW, ngram: int = NGRAM) -> NDArray[np.float64]:
    """One minus the share of distinct n-grams, for each full window."""
    return _repeats(ids, window, ngram) / (window - ngram + 1)


def token_labels(ids: Sequence[int], window: int = WINDOW, ngram: int = NGRAM) -> NDArray[np.float64] | None:
    """Each token's mean over the windows that hold it, or None for a reply shorter than a window.

    It looks ahead, so it is for finished replies only.
    """
    if len(ids) < window:
        return None
    # Summed in whole numbers, so that a label of exactly 0.8 is not rounded to below the threshold.
    sums = np.concatenate([[0], np.cumsum(_repeats(ids, window, ngram))])
    positions = np.arange(len(ids))
    first = np.maximum(positions - window + 1, 0)
    end = np.minimum(positions + 1, len(ids) - window + 1)
    return np.asarray((sums[end] - sums[first]) / ((end - first) * (window - ngram + 1)))
