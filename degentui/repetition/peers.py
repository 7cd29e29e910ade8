"""The text rules that the alarm is measured against. None looks ahead."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from degentui.repetition.copying import Copying

VLLM_PERIODS, VLLM_COPIES = range(4, 129), 4


def trailing_mean(values: ArrayLike, window: int) -> NDArray[np.float64]:
    """The full window divides from the first token on, so that one early spike counts for little."""
    values = np.asarray(values, dtype=np.float64)
    return np.convolve(values, np.ones(window) / window)[: len(values)]


def copied_run(ids: Sequence[int]) -> list[int]:
    return [copy.run for copy in map(Copying().add, ids)]


def vllm_alarm(ids: Sequence[int]) -> int | None:
    """The first token that completes that many exact copies in a row, of a unit with one of those periods."""
    tokens, firsts = np.array(ids), []
    for period in VLLM_PERIODS:
        copied = (VLLM_COPIES - 1) * period
        if (found := (tokens[period:] == tokens[:-period]).tobytes().find(b"\1" * copied)) >= 0:
            firsts.append(found + period + copied - 1)
    return min(firsts, default=None)
