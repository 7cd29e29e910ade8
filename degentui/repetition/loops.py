"""Finding the repeat that a reply ends in."""

from collections.abc import Sequence

import numpy as np

from degentui.records.events import Loop

MAX_PERIOD = 1000
MISMATCH_COST = 2
MIN_EVIDENCE = 8


def exact_cycle_period(ids: Sequence[int], copies: int, min_tokens: int) -> int | None:
    """The shortest period of which `ids` ends in that many exact copies, covering `min_tokens` at least."""
    # As a string, the search runs in C. This is called for every token.
    text = "".join(map(chr, ids[-copies * MAX_PERIOD :]))
    # In any such cycle, a tail this long occurs again one period earlier.
    tail = text[-(min_tokens // 2) :]
    end = len(text) - 1
    while (found := text.rfind(tail, 0, end)) >= 0:
        period = len(text) - len(tail) - found
        span = max(copies * period, min_tokens)
        if span > len(text):
            break
        if text[-span:-period] == text[period - span :]:
            return period
        end = found + len(tail) - 1
    return None


def exact_loop(ids: Sequence[int], period: int) -> Loop:
    start = len(ids)
    while start > period and ids[start - 1] == ids[start - 1 - period]:
        start -= 1
    return Loop(start, period)


def find_loop(ids: Sequence[int]) -> Loop | None:
    """The stretch at the end that best copies the text one period before it.

    A few tokens may differ, so that a numbered list of the same item counts, as does half of a second copy.
    """
    backwards = np.array(ids[::-1])
    best, best_evidence = None, MIN_EVIDENCE - 1
    for period in range(1, min(len(ids), MAX_PERIOD + 1)):
        evidence = np.where(backwards[:-period] == backwards[period:], 1, -MISMATCH_COST).cumsum()
        reach = int(evidence.argmax())
        if evidence[reach] > best_evidence:
            best, best_evidence = Loop(len(ids) - 1 - reach, period), evidence[reach]
    return best
