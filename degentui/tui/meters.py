"""Bars and traces in block characters, on a fixed scale from 0 to 1."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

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


class Trace:
    """A whole reply from its start, where a column is the mean of its tokens.

    It keeps running sums, so that drawing takes no longer as the reply grows.
    """

    def __init__(self) -> None:
        self._values: Sequence[float | None] = ()
        self._sums = [0.0]

    def follow(self, values: Sequence[float | None]) -> None:
        """The same list may have grown since."""
        if values is not self._values:
            self._values, self._sums = values, [0.0]
        added = (value or 0 for value in values[len(self._sums) - 1 :])
        self._sums[-1:] = accumulate(added, initial=self._sums[-1])

    def draw(self, width: int, height: int, theme: Theme) -> list[Text]:
        count = len(self._sums) - 1
        cuts = pairwise([*range(0, count, tokens_per_column(count, width)), count])
        means = [(self._sums[end] - self._sums[start]) / (end - start) for start, end in cuts]
        colours = [theme.level(round(mean, 9)).bar for mean in means]
        return [
            Text.assemble(
                *zip((_fill(UPWARD, mean * height - floor) for mean in means), colours, strict=True)
            )
            for floor in reversed(range(height))
        ]


def trace_marks(reply: Reply, width: int, blank: str, theme: Theme, at: int | None = None) -> Text:
    """To go under the trace. Where marks share a column, the later kind shows."""
    per_column, cells = tokens_per_column(len(reply.heats), width), [(blank, theme.muted)] * width
    for mark, colour, tokens in (
        ("T", theme.text, reply.temperature_changes),
        ("↶", theme.accent, [rewind.keep for rewind in reply.standing_rewinds]),
        ("!", theme.alarm, [alarm.index for alarm in reply.alarms]),
        ("▲", theme.accent, [] if at is None else [max(at, 0)]),
    ):
        for token in tokens:
            cells[min(token // per_column, width - 1)] = (mark, f"bold {colour}")
    return Text.assemble(*cells)


def tokens_per_column(tokens: int, width: int) -> int:
    return max(math.ceil(tokens / width), MIN_TOKENS_PER_COLUMN)
