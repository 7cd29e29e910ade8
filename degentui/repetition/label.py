"""Bigram repetition, and the write-up's label."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from degentui.records.measures import NGRAM, WINDOW

Ids = Sequence[int] | NDArray[np.integer]


def _repeats(ids: Ids, window: int, ngram: int) -> NDArray[np.int64]:
    """For each full window, how many of its n-grams are not the first of their kind in it."""
    if (windows := len(ids) - window + 1) <= 0:
        return np.zeros(0, dtype=np.int64)
    before, later = successive_copies(np.asarray(ids, dtype=np.int64), ngram)
    # An n-gram is a repeat in the windows that hold both it and the copy before.
    first, end = np.maximum(later + ngram - window, 0), np.minimum(before + 1, windows)
    held = first < end
    changes = np.bincount(first[held], minlength=windows + 1) - np.bincount(end[held], minlength=windows + 1)
    return changes[:-1].cumsum(dtype=np.int64)


def successive_copies(ids: NDArray[np.int64], ngram: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The places of each n-gram that comes again, and of its next copy."""
    count, ids = len(ids) - ngram + 1, ids - ids.min()
    base, grams = int(ids.max()) + 1, ids[:count]
    for offset in range(1, ngram):
        if (int(grams.max()) + 1) * base * count >= 2**63:
            grams, ids = (np.unique(each, return_inverse=True)[1] for each in (grams, ids))
            base = int(ids.max()) + 1
        grams = grams * base + ids[offset : offset + count]
    # With its place in each number, a plain sort will do, which is several times as fast as a stable one.
    grams, places = np.divmod(np.sort(grams * count + np.arange(count)), count)
    again = np.flatnonzero(grams[1:] == grams[:-1])
    return places[again], places[again + 1]


def window_repetition(ids: Ids, window: int = WINDOW, ngram: int = NGRAM) -> NDArray[np.float64]:
    """One minus the share of distinct n-grams, for each full window."""
    return _repeats(ids, window, ngram) / (window - ngram + 1)


def trailing_bigrams(ids: Ids) -> NDArray[np.float64]:
    """For the window that ends at each token. Until that is full, its empty part counts as fresh text."""
    return window_repetition(np.concatenate([np.arange(1 - WINDOW, 0), np.asarray(ids, dtype=np.int64)]))


def token_labels(ids: Ids, window: int = WINDOW, ngram: int = NGRAM) -> NDArray[np.float64] | None:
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
