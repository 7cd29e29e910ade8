"""Bars and traces in block characters, on a fixed scale from 0 to 1."""

import math
from collections.abc import Sequence
from statistics import fmean

from rich.text import Text

from degentui.records.reply import Reply
from degentui.tui.theme import Theme

ACROSS, UPWARD = " ▏▎▍▌▋▊▉█", " ▁▂▃▄▅▆▇█"
MIN_TOKENS_PER_COLUMN = 4


def _fill(blocks: str, cells: float) -> str:
    return blocks[round(min(max(cells, 0), 1) * 8)]


def bar(value: float, mark: float, width: int, colour: str, theme: Theme) -> Text:
    """The mark is a cell of its own, which the bar passes just when `value` passes `mark`."""
    before = min(round(mark * (width - 1)), width - 2)
    after = width - 1 - before
    filled = before * value / mark if value < mark else before + after * (value - mark) / max(1 - mark, 1e-9)
    cells = "".join(_fill(ACROSS, width if value == 1 else filled - cell) for cell in range(width - 1))
    style = f"{colour} on {theme.panel}"
    return Text.assemble(
        (cells[:before], style), ("┊", f"{theme.text} on {theme.panel}"), (cells[before:], style)
    )


def trace(scores: Sequence[float], width: int, height: int, theme: Theme) -> list[Text]:
    """The whole reply from its start. A column is the mean of its tokens."""
    per_column = _tokens_per_column(len(scores), width)
    means = [fmean(scores[start : start + per_column]) for start in range(0, len(scores), per_column)]
    return [
        Text.assemble(*((_fill(UPWARD, mean * height - floor), theme.level(mean).bar) for mean in means))
        for floor in reversed(range(height))
    ]


def trace_marks(reply: Reply, width: int, blank: str, theme: Theme) -> Text:
    """To go under the trace. Where marks share a column, the later kind shows."""
    per_column, cells = _tokens_per_column(len(reply.heats), width), [(blank, theme.muted)] * width
    for mark, colour, tokens in (
        ("T", theme.text, reply.temperature_changes),
        ("↶", theme.accent, [rewind.keep for rewind in reply.standing_rewinds]),
        ("!", theme.alarm, [alarm.index for alarm in reply.alarms]),
    ):
        for token in tokens:
            cells[min(token // per_column, width - 1)] = (mark, f"bold {colour}")
    return Text.assemble(*cells)


def _tokens_per_column(tokens: int, width: int) -> int:
    return max(math.ceil(tokens / width), MIN_TOKENS_PER_COLUMN)
