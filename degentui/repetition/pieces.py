"""Cutting text into pieces about the size of tokens, with no tokenizer, and finding cycles in them."""

import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

# From U+0900 on, most scripts put no spaces between words, or take a token or more for each character.
_LETTER = r"[^\W\d_\u0900-\U0010ffff]"
# A run too long to be a word or a number falls apart into characters, and so shows as a cycle.
_PIECE = re.compile(rf" ?(?:{_LETTER}{{1,20}}+(?!{_LETTER})|\d{{1,9}}+(?!\d)|[-=_─]{{1,4}}|\S)|\s{{1,4}}")

NUMBER = "\0"
PROBE = 24  # pieces that must match before a distance is tried as the period
STRIDE = 32
PERIODS_TRIED = 12
END_SLACK = 2  # a reply may be cut in mid-word


class Pieces(NamedTuple):
    """The codes have one character for each piece, so that searching them runs in C."""

    texts: list[str]
    codes: str  # blind to letter case and to the width of a space
    codes_without_numbers: str  # every number is NUMBER

    def text(self, start: int, end: int) -> str:
        return "".join(self.texts[start:end])


class Cycle(NamedTuple):
    start: int  # of the first copy
    end: int
    period: int

    @property
    def span(self) -> int:
        return self.end - self.start

    @property
    def copies(self) -> int:
        return self.span // self.period


def to_pieces(text: str) -> Pieces:
    texts: list[str] = _PIECE.findall(text)
    distinct = list(set(texts))
    plain = [piece.strip().lower() for piece in distinct]
    code = dict(zip(plain, map(chr, count(1)), strict=False))
    code_as_written = dict(zip(distinct, map(code.__getitem__, plain), strict=True))
    codes = "".join(map(code_as_written.__getitem__, texts))
    numbers = {ord(code[piece]): NUMBER for piece in filter(str.isdecimal, code)}
    return Pieces(texts, codes, codes.translate(numbers) if numbers else codes)


def cycles(codes: str) -> Iterator[Cycle]:
    """Stretches of two or more adjacent copies, from the last to the first. Short ones may be passed over."""
    anchor = len(codes) - END_SLACK
    while anchor > PROBE:
        cycle = _cycle_at(codes, anchor)
        if cycle:
            yield cycle
        anchor = min(anchor - STRIDE, cycle.start + PROBE) if cycle else anchor - STRIDE


def _cycle_at(codes: str, anchor: int) -> Cycle | None:
    probe, search_end = codes[anchor - PROBE : anchor], anchor - 1
    for _ in range(PERIODS_TRIED):
        # Two copies must fit before the anchor.
        found = codes.rfind(probe, max(anchor // 2 - PROBE, 0), search_end)
        if found < 0:
            break
        period = anchor - PROBE - found
        if 2 * period <= anchor and codes.endswith(codes[anchor - period : anchor], 0, anchor - period):
            return _whole_cycle(codes, anchor, period)
        search_end = found + PROBE - 1
    return None


def _whole_cycle(codes: str, anchor: int, period: int) -> Cycle:
    values = np.frombuffer(codes.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    breaks = np.flatnonzero(values[period:] != values[:-period]) + period
    after = int(breaks.searchsorted(anchor))
    start = int(breaks[after - 1]) + 1 - period if after else 0
    return Cycle(start, int(breaks[after]) if after < len(breaks) else len(codes), period)
