"""What the alarm knows at each token: how the text repeats, and what the probe has been reading.

Nothing here looks ahead, or counts the reply's length.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from degentui.repetition.copying import BigramWindow, Copy, Copying
from degentui.repetition.loops import shape_of
from degentui.repetition.requests import Request

SPANS = (8, 32, 128)  # of the moving averages, in tokens
RUNS = (4, 12)  # copied tokens in a row: a phrase, and a sentence
AVERAGED = 4 + len(RUNS)  # both heads, exact and loose bigrams, and the runs
PROBE_FEATURES = 2 * len(SPANS)  # they come first
FEATURES = AVERAGED * len(SPANS) + 2 * len(Copy._fields) + 3
SURE_COPIES = 4

Token = tuple[int, str, float | None, float]  # its id, its text, the gauge's score, the alarm head's signal


class Clues(NamedTuple):
    """A row for each token."""

    features: NDArray[np.float32]
    repetition: NDArray[np.float32]  # of bigrams, in the trailing window
    cycle: NDArray[np.float32]  # the tokens in an exact cycle of `SURE_COPIES` at least, or 0
    asked_for: NDArray[np.bool_]  # the prompt wants this repetition
    signal: NDArray[np.float32]  # the alarm head, as it was read

    @property
    def recent_signal(self) -> NDArray[np.float32]:
        return self.features[:, SPANS.index(32)]

    @property
    def slow_signal(self) -> NDArray[np.float32]:
        return self.features[:, SPANS.index(128)]

    @property
    def loose_repetition(self) -> NDArray[np.float32]:
        return self.features[:, -2]

    def without_probe(self) -> "Clues":
        features = self.features.copy()
        features[:, :PROBE_FEATURES] = 0
        return self._replace(features=features, signal=np.zeros_like(self.signal))


class Evidence:
    def __init__(self, prompt: str) -> None:
        self._request = Request(prompt)
        self._exact, self._bigrams = Copying(), BigramWindow()
        # Blind to case, spacing and which digit, so that counting and drifting loops repeat too.
        self._loose, self._loose_bigrams = Copying(mismatch_cost=2), BigramWindow()
        self._shapes: dict[str, int] = {}
        self._unused_id = -1
        self._averages, self._rates = np.zeros((AVERAGED, len(SPANS))), 2 / (np.array(SPANS) + 1)

    def add(self, tokens: Iterable[Token]) -> Clues:
        table = np.array([self._add(*token) for token in tokens], dtype=np.float32).reshape(-1, FEATURES + 3)
        cycle, asked_for, signal = table[:, FEATURES:].T
        return Clues(table[:, :FEATURES], table[:, FEATURES - 1], cycle, asked_for > 0, signal)

    def _add(self, token_id: int, text: str, score: float | None, signal: float) -> list[float]:
        shape = self._shapes.setdefault(shape_of(text), len(self._shapes))
        exact, loose = self._exact.add(token_id), self._loose.add(shape)
        if asked_for := self._request.covers(text, exact, loose):  # a trace of it would ring just after it
            token_id = shape = self._unused_id = self._unused_id - 1
        heads = [0, 0] if asked_for else [signal, score or 0]
        now = [*heads, self._bigrams.add(token_id), self._loose_bigrams.add(shape)]
        now += [exact.run >= run and not asked_for for run in RUNS]
        self._averages += (np.array(now)[:, None] - self._averages) * self._rates
        counts = map(math.log1p, (*exact, *loose, self._request.echoed))
        windows = self._loose_bigrams.repetition, self._bigrams.repetition
        cycle = exact.period + exact.cycled if exact.copies >= SURE_COPIES else 0
        return [*self._averages.ravel().tolist(), *counts, *windows, cycle, asked_for, signal]


def reply_clues(
    prompt: str, ids: Sequence[int], texts: Sequence[str], readings: Iterable[tuple[float | None, float]]
) -> Clues:
    """For a reply that is already written."""
    tokens = zip(ids, texts, readings, strict=True)
    return Evidence(prompt).add((token_id, text, *reading) for token_id, text, reading in tokens)
