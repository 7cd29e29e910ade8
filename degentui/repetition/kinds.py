"""What kind of text a stretch is, and how a reply ended: both change what a repeat means."""

import re
from typing import Literal

from degentui.records.events import Finish

Ending = Literal["cut", "unknown", "ended"]
ENDINGS: dict[Finish, Ending] = {"length": "cut", "context": "cut", "loop": "cut", "eos": "ended"}

LINES_COMPARED = 8
TABLE_CELL = 40  # characters, at most
_MARKUP = re.compile(r"[|\t{\[]|</|\":|\w\(|;\s*\n")
_WORD = re.compile(r"[^\W\d_]{2}")
_LETTER_OR_EMOJI = re.compile(r"[^\W\d_]|[\u2600-\u27bf\U0001f300-\U0001faff]")


def ending_of(tail: str, finish: Finish | None) -> Ending:
    """With no finish reason, prose that stops in mid-sentence was cut, unless its other lines stop so too."""
    if finish:
        return ENDINGS.get(finish, "unknown")
    lines = [line.rstrip() for line in tail.splitlines() if line.strip()][-LINES_COMPARED:]
    unclosed = [line[-1].isalnum() or line[-1] == "," for line in lines]
    broken_off = lines and unclosed[-1] and sum(unclosed) == 1 and re.search("[.!?。]", tail)
    return "cut" if broken_off and is_prose(tail) else "unknown"


def has_markup(text: str) -> bool:
    """Of code, JSON, XML or a table."""
    return bool(_MARKUP.search(text))


def is_prose(text: str) -> bool:
    return bool(_WORD.search(text)) and not has_markup(text)


def is_wordy(text: str) -> bool:
    """Not data, and not a drawing."""
    return not has_markup(text) and 2 * len(_LETTER_OR_EMOJI.findall(text)) > len(text)


def is_table(text: str) -> bool:
    """Markdown, tab-separated or JSON."""
    return any(text.count(mark) > len(text) / TABLE_CELL for mark in ("|", "\t", '":'))
