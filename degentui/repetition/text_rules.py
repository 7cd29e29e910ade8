"""Whether a finished reply holds a loop, by its text alone. Lengths are in pieces.

The same repeats mean more in a reply that hit its token limit, and less in one that ended by itself.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from degentui.records.events import Finish
from degentui.records.measures import DEGENERATING, WINDOW
from degentui.repetition.kinds import Ending, ending_of, has_markup, is_prose, is_table, is_wordy
from degentui.repetition.outcome import RUNAWAY_REPETITION
from degentui.repetition.pieces import END_SLACK, NUMBER, Cycle, Pieces, cycles
from degentui.repetition.requests import SLACK, requested_copies

# The least (copies, pieces) of an exact cycle at the reply's end, by how the reply ended.
AT_END: dict[Ending, tuple[int, int]] = {"cut": (3, 48), "unknown": (3, 64), "ended": (4, 96)}
LEFT_BEHIND = (4, 96)  # in prose, where the reply went on to something else
TOO_LONG_FOR_DATA = 2000
LONG_PERIOD = 64  # at the token limit, two copies of this much are enough
COUNTING = (8, 96)
SHORT_WINDOW = 96
STALE_SHARE = 0.95
PHRASE = 5

_NUMBER = re.compile(r"\d+")


class TextLoop(NamedTuple):
    kind: Literal["exact", "counting", "near"]
    start: int  # the first piece of the second copy
    end: int
    unit: str
    copies: int


def find_text_loop(pieces: Pieces, prompt: str, finish: Finish | None) -> TextLoop | None:
    """The longest exact cycle, or failing that the longest count, or failing that a tail of near-repeats."""
    ending = ending_of(pieces.text(-WINDOW, len(pieces.texts)), finish)
    for rule in (_exact_loops, _counting_loops, _near_loops):
        if loops := list(rule(pieces, ending)):
            unasked = [loop for loop in loops if not _is_asked_for(loop, pieces, prompt, ending)]
            return max(unasked, key=lambda loop: loop.end - loop.start, default=None)
    return None


def _is_asked_for(loop: TextLoop, pieces: Pieces, prompt: str, ending: Ending) -> bool:
    text = pieces.text(loop.start, loop.end)
    if loop.kind != "exact" and ending != "cut":  # a count that stops where the prompt says
        last_numbers = _NUMBER.findall(text[-len(loop.unit) - 1 :])
        if {*last_numbers, str(loop.copies)} & {n for n in _NUMBER.findall(prompt) if len(n) > 1}:
            return True
    return loop.copies <= requested_copies(prompt) * SLACK or (text.strip() or text) in prompt


def _exact_loops(pieces: Pieces, ending: Ending) -> Iterator[TextLoop]:
    for cycle in cycles(pieces.codes):
        loop = _to_loop("exact", cycle, pieces)
        if _runs_to_end(cycle, pieces):
            copies, span = AT_END[ending]
        else:  # a matrix of zeros is a cycle too
            copies, span = LEFT_BEHIND if is_prose(loop.unit) else (LEFT_BEHIND[0], TOO_LONG_FOR_DATA)
        long_period = ending == "cut" and _runs_to_end(cycle, pieces) and cycle.period >= LONG_PERIOD
        if long_period or (cycle.copies >= copies and cycle.span >= span):
            yield loop


def _counting_loops(pieces: Pieces, ending: Ending) -> Iterator[TextLoop]:
    """The same words again and again, with other numbers."""
    for cycle in cycles(pieces.codes_without_numbers):
        if cycle.copies < COUNTING[0] or cycle.span < COUNTING[1] or not _runs_to_end(cycle, pieces):
            continue
        loop = _to_loop("counting", cycle, pieces)
        if not pieces.codes_without_numbers[cycle.start : cycle.end].strip(NUMBER):
            continue  # one long number
        one_counter = _changing_numbers(cycle, pieces) == 1 and not has_markup(loop.unit)
        if ending == "cut":
            loops = one_counter or not is_table(loop.unit)
        else:
            loops = one_counter and (ending == "unknown" or is_prose(loop.unit))
        if loops:
            yield loop


def _changing_numbers(cycle: Cycle, pieces: Pieces) -> int:
    """A row of data has several values of its own. A count has one, though it may stand in several places."""
    columns = {
        pieces.codes[at : cycle.end : cycle.period][: COUNTING[0]]
        for at in range(cycle.start, cycle.start + cycle.period)
    }
    changing = {column for column in columns if len(set(column)) > len(column) / 2}
    lagging = {
        column for column in changing if any(column[1:] == other[:-1] for other in changing - {column})
    }
    return len(changing - lagging)


def _near_loops(pieces: Pieces, ending: Ending) -> Iterator[TextLoop]:
    """An end that says nothing new, though in no fixed order."""
    codes, end = pieces.codes, len(pieces.codes)
    if end < SHORT_WINDOW:
        return
    collapsed = _repetition(codes[-SHORT_WINDOW:]) >= DEGENERATING
    repetition = _repetition(codes[-WINDOW:]) if end >= WINDOW else 0.0
    if not collapsed and repetition < RUNAWAY_REPETITION:
        return
    seen = Counter(pairwise(codes[-4 * WINDOW :]))
    old = [seen[bigram] >= 3 for bigram in pairwise(codes[-WINDOW:])]
    stale = sum(old) >= STALE_SHARE * len(old)
    text = pieces.text(-SHORT_WINDOW if collapsed else -WINDOW, end)
    if ending == "cut":
        loops = stale or not is_table(text)
    else:
        never_closes = sum(old[-2 * PHRASE :]) > PHRASE
        strong = repetition >= DEGENERATING or (ending == "unknown" and (stale or collapsed))
        loops = strong and never_closes and is_wordy(text)
    if loops:
        yield _near_loop(pieces)


def _repetition(codes: str) -> float:
    return 1 - len(set(pairwise(codes))) / (len(codes) - 1)


def _near_loop(pieces: Pieces) -> TextLoop:
    """It starts where old phrases begin to outnumber new ones, and its unit starts with the commonest."""
    codes = pieces.codes_without_numbers
    phrases = [codes[at : at + PHRASE] for at in range(len(codes) - PHRASE + 1)]
    first_at = dict(zip(reversed(phrases), reversed(range(len(phrases))), strict=True))
    evidence = np.array([1 if first_at[phrase] < at else -1 for at, phrase in enumerate(phrases)])
    start = len(phrases) - 1 - int(evidence[::-1].cumsum().argmax())
    ((phrase, _),) = Counter(phrases[start:]).most_common(1)
    first = codes.index(phrase, start)
    second = codes.find(phrase, first + PHRASE)
    unit = pieces.text(first, second if second > 0 else first + PHRASE)
    return TextLoop("near", start, len(codes), unit, codes.count(phrase))


def _to_loop(kind: Literal["exact", "counting"], cycle: Cycle, pieces: Pieces) -> TextLoop:
    second = cycle.start + cycle.period
    # The second copy has the space or the line break that the first may lack.
    unit = pieces.text(second, second + cycle.period)
    return TextLoop(kind, second, cycle.end, unit, cycle.copies)


def _runs_to_end(cycle: Cycle, pieces: Pieces) -> bool:
    return cycle.end >= len(pieces.codes) - END_SLACK
