"""Bigram repetition, and the write-up's label."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from degentui.records.measures import NGRAM, WINDOW


def _repeats(ids: Sequence[int], window: int, ngram: int) -> NDArray[np.int64]:
    """For each full window, how many of its n-grams are not the first of their kind in it."""
    if len(ids) < window:
        return np.zeros(0, dtype=np.int64)
    before, later = successive_copies(ids, ngram)
    # An n-gram is a repeat in the windows that hold both it and the copy before. These are counted by their
    # last token, which needs no clipping, and those that stick out of the reply are dropped at the end.
    first = later + (ngram - 1)
    end, size = np.maximum(before + window, first), len(ids) + window
    changes = np.bincount(first, minlength=size) - np.bincount(end, minlength=size)
    return changes.cumsum(dtype=np.int64)[window - 1 : len(ids)]


def successive_copies(ids: Sequence[int], ngram: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The places of each n-gram that comes again, and of its next copy."""
    tokens, count = np.fromiter(ids, np.int64, len(ids)), len(ids) - ngram + 1
    token_bits, place_bits = int(tokens.max()).bit_length(), count.bit_length()
    grams, bits = tokens[:count], token_bits
    for offset in range(1, ngram):
        grams, bits = grams << token_bits | tokens[offset : offset + count], bits + token_bits
        if bits + (token_bits if offset + 1 < ngram else place_bits) > 63:
            grams, bits = np.unique(grams, return_inverse=True)[1], place_bits
    # With its place in each number, a plain sort will do, which is several times as fast as a stable one.
    keys = np.sort(grams << place_bits | np.arange(count))
    grams, places = keys >> place_bits, keys & (2**place_bits - 1)
    again = grams[1:] == grams[:-1]
    return places[:-1][again], places[1:][again]


def window_repetition(ids: Sequence[int], window: int = WINDOW, ngram: int = NGRAM) -> NDArray[np.float64]:
    """One minus the share of distinct n-grams, for each full window."""
    return _repeats(ids, window, ngram) / (window - ngram + 1)


def trailing_bigrams(ids: Sequence[int]) -> NDArray[np.float64]:
    """For the window that ends at each token. Until that is full, its empty part counts as fresh text."""
    unused = max(ids, default=0) + 1
    return window_repetition([*range(unused, unused + WINDOW - 1), *ids])


def token_labels(ids: Sequence[int], window: int = WINDOW, ngram: int = NGRAM) -> NDArray[np.float64] | None:
    """Each token's mean over the windows that hold it, or None for a reply shorter than a window.

    It looks ahead, so it is for finished replies only.
    """
    if len(ids) < window:
        return None
    # Summed in whole numbers, so that a label of exactly 0.8 is not rounded to below the threshold.
    return _over_windows(_repeats(ids, window, ngram), window) / _divisors(len(ids), window, ngram)


def _over_windows(values: NDArray[np.int64], window: int) -> NDArray[np.int64]:
    """From a value for each window, to each token's sum over the windows that hold it."""
    changes = np.zeros(len(values) + window, dtype=np.int64)
    changes[: len(values)] = values
    changes[window:] -= values
    return changes[:-1].cumsum()


@lru_cache(1024)
def _divisors(tokens: int, window: int, ngram: int) -> NDArray[np.int64]:
    return _over_windows(np.full(tokens - window + 1, window - ngram + 1), window)
