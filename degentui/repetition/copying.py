"""How a growing text copies itself, kept up to date a token at a time."""

from collections import Counter, deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from degentui.records.measures import WINDOW
from degentui.repetition.label import successive_copies
from degentui.repetition.loops import MAX_PERIOD

PHRASE, LONGEST_GAP = 6, 8  # tokens
PERIODS = np.arange(1, MAX_PERIOD + 1)


class Copy(NamedTuple):
    run: int  # the most tokens, up to the last, that repeat an earlier stretch
    distance: int  # back to that stretch
    period: int  # of the longest cycle, where a copy follows straight on the one before; 0 for none
    copies: float  # of that cycle
    cycled: int  # its tokens after the first copy


class Copying:
    def __init__(self, mismatch_cost: int | None = None) -> None:
        """With a `mismatch_cost`, a token that differs shortens a run by that much, and does not end it."""
        self._cost = mismatch_cost
        self._recent = np.full(MAX_PERIOD, -1)  # the newest first
        self._runs = np.zeros(MAX_PERIOD, dtype=np.int64)  # for each period

    def add(self, token: int) -> Copy:
        broken = 0 if self._cost is None else np.maximum(self._runs - self._cost, 0)
        runs = self._runs = np.where(self._recent == token, self._runs + 1, broken)
        self._recent[1:] = self._recent[:-1]
        self._recent[0] = token
        longest = int(runs.argmax())
        cycles = runs * (runs >= PERIODS)
        best = int(cycles.argmax())
        cycled, period = int(cycles[best]), best + 1
        cycle = (period, 1 + cycled / period, cycled) if cycled else (0, 0.0, 0)
        return Copy(int(runs[longest]), longest + 1, *cycle)


class BigramWindow:
    """The bigrams of the last `WINDOW` tokens."""

    def __init__(self) -> None:
        self._bigrams: deque[tuple[int, int]] = deque()
        self._counts: Counter[tuple[int, int]] = Counter()
        self._last = -1

    @property
    def repetition(self) -> float:
        """Until the window is full, its empty part counts as fresh text."""
        return (len(self._bigrams) - len(self._counts)) / (WINDOW - 1)

    def add(self, token: int) -> bool:
        """True if the window held the new bigram already."""
        bigram, self._last = (self._last, token), token
        if len(self._bigrams) == WINDOW - 1:
            leaving = self._bigrams.popleft()
            self._counts[leaving] -= 1
            if not self._counts[leaving]:
                del self._counts[leaving]
        self._bigrams.append(bigram)
        self._counts[bigram] += 1
        return self._counts[bigram] > 1


def repeated_stretches(ids: Sequence[int]) -> list[range]:
    """Where a finished reply is made of phrases that it has had before. A few new tokens do not end one."""
    if len(ids) <= PHRASE:
        return []
    starts = np.sort(successive_copies(ids, PHRASE)[1])
    runs = np.split(starts, np.flatnonzero(np.diff(starts) > PHRASE + LONGEST_GAP) + 1)
    return [range(int(run[0]), int(run[-1]) + PHRASE) for run in runs if len(run)]
