"""Finding the repeat that a reply ends in."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from degentui.records.events import Loop

MAX_PERIOD = 1000
MISMATCH_COST = 2
MIN_EVIDENCE = 8
PHRASE = 5  # tokens
LOOSER_MARGIN = 1.5
DIGITS = re.compile(r"\d+")


class _Found(NamedTuple):
    start: int
    period: int
    evidence: float  # about how many tokens it explains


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


def find_loop(ids: Sequence[int], texts: Sequence[str] = ()) -> Loop | None:
    """The stretch at the end that repeats what came before it. Half of a second copy is enough.

    With the tokens' `texts` it also finds loops that count, drift in case, or grow at each turn.
    """
    found = _periodic(ids)
    if texts:
        places, shapes = _shapes(texts)
        for search in (_periodic, _recombined):  # each is looser than the last, so it must explain much more
            if loose := search(shapes):
                start, before = places[loose.start], places[loose.start - loose.period]
                evidence = loose.evidence * (len(ids) - start) / (len(shapes) - loose.start)
                if not found or evidence > LOOSER_MARGIN * found.evidence:
                    found = _Found(start, start - before, evidence)
    return Loop(found.start, found.period) if found else None


def _periodic(ids: Sequence[int]) -> _Found | None:
    """The best copy of the text one period before. A few tokens may differ, as in a numbered list."""
    backwards = np.array(ids[::-1])
    best, best_evidence = None, MIN_EVIDENCE - 1
    for period in range(1, min(len(ids), MAX_PERIOD + 1)):
        reach, evidence = _best_reach(backwards[:-period] == backwards[period:])
        if evidence > best_evidence:
            best, best_evidence = _Found(len(ids) - 1 - reach, period, evidence), evidence
    return best


def _recombined(ids: Sequence[int]) -> _Found | None:
    """The stretch made of earlier phrases, in any order. Its unit runs from the first one's source."""
    last_seen: dict[tuple[int, ...], int] = {}
    distances = np.zeros(len(ids), dtype=int)
    for at in range(len(ids) - PHRASE + 1):
        phrase = tuple(ids[at : at + PHRASE])
        if 0 < (distance := at - last_seen.get(phrase, at)) <= MAX_PERIOD:
            span = distances[at : at + PHRASE]
            span[span == 0] = distance
        last_seen[phrase] = at
    reach, evidence = _best_reach(distances[::-1] > 0)
    start = len(ids) - 1 - reach
    return _Found(start, int(distances[start]), evidence) if evidence >= MIN_EVIDENCE else None


def _best_reach(matches: NDArray[np.bool_]) -> tuple[int, int]:
    evidence = np.where(matches, 1, -MISMATCH_COST).cumsum()
    return int(evidence.argmax()), int(evidence.max())


def _shapes(texts: Sequence[str]) -> tuple[list[int], list[int]]:
    """The tokens without case or spacing, and any number as one token. With each one's place in `texts`."""
    places: list[int] = []
    shapes: list[int] = []
    known = {"0": 0}
    for place, text in enumerate(texts):
        shape = known.setdefault(shape_of(text), len(known))
        if shape or shapes[-1:] != [0]:
            places.append(place)
            shapes.append(shape)
    return places, shapes


def shape_of(text: str) -> str:
    return DIGITS.sub("0", text.strip().casefold())
