"""One turn of the transcript as rows: the prompt, the reply's heatmap, and marks on it."""

from bisect import bisect_right
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len, split_graphemes
from rich.segment import Segment
from rich.style import Style

from degentui.records.conversation import Reply
from degentui.records.describe import describe_finish
from degentui.records.printable import printable
from degentui.tui.theme import Theme
from degentui.tui.wrapping import wrap

SPEAKER = "you  "


class ReplyRow(NamedTuple):
    """Coloured only when it is drawn. It differs from its earlier self whenever its look does."""

    layout: "TurnLayout"
    start: int
    end: int
    scored_to: int


Row = ReplyRow | list[Segment]


def _shown(text: str) -> str:
    return printable(text).replace("\t", "    ")


class TurnLayout:
    def __init__(self, reply: Reply, width: int, theme: Theme) -> None:
        self.reply, self._width, self._theme = reply, width, theme
        self._text = ""
        self._token_starts = [0]  # in `_text`, and then its end
        self._spans = [(0, 0)]
        self._prompt_rows = self._lay_out_prompt()

    def rows(self) -> list[Row]:
        self._take_new_tokens()
        scored_to = self._token_starts[len(self.reply.heats)]
        body: list[Row] = [ReplyRow(self, start, end, min(end, scored_to)) for start, end in self._spans]
        for index, label, colour in sorted(self._marks(), reverse=True):
            offset = self._token_starts[index]
            line = bisect_right(self._spans, offset, key=lambda span: span[0]) - 1
            column = cell_len(self._text[self._spans[line][0] : offset])
            body.insert(line + 1, self._mark_row(column, label, colour))
        return [*self._prompt_rows, [], *body, *self._ending_rows(), []]

    def segments(self, row: ReplyRow) -> list[Segment]:
        """A grapheme that spans tokens takes the colour of its first, so that it is never split."""
        text, heats = self._text[row.start : row.end], self.reply.heats

        def style(grapheme: tuple[int, int, int]) -> Style:
            token = bisect_right(self._token_starts, row.start + grapheme[0]) - 1
            return self._theme.token_style(heats[token] if token < len(heats) else None)

        return [
            Segment("".join(text[start:end] for start, end, _ in run), heat)
            for heat, run in groupby(split_graphemes(text)[0], style)
        ]

    def _take_new_tokens(self) -> None:
        added = [_shown(token) for token in self.reply.tokens[len(self._token_starts) - 1 :]]
        for token in added:
            self._token_starts.append(self._token_starts[-1] + len(token))
        self._text += "".join(added)
        self._spans[-1:] = wrap(self._text, self._width, start=self._spans[-1][0])

    def _lay_out_prompt(self) -> list[Row]:
        text = _shown(self.reply.prompt)
        speaker, words = Style(color=self._theme.accent, bold=True), Style(color=self._theme.accent)
        return [
            [Segment(" " * len(SPEAKER) if start else SPEAKER, speaker), Segment(text[start:end], words)]
            for start, end in wrap(text, max(self._width - len(SPEAKER), 1))
        ]

    def _marks(self) -> set[tuple[int, str, str]]:
        rewinds = self.reply.rewinds
        standing = [keep for at, keep in enumerate(rewinds) if keep == min(rewinds[at:])]
        return {
            *((keep, "resampled from here", self._theme.accent) for keep in standing),
            *((alarm.loop.start, "loop starts here", self._theme.alarm) for alarm in self.reply.alarms),
        }

    def _mark_row(self, column: int, label: str, colour: str) -> Row:
        column = min(column, self._width - 1)
        fits = column + len(label) + 2 <= self._width
        text = " " * column + f"^ {label}" if fits else f"{label} ^".rjust(column + 1)
        return [Segment(text, Style(color=colour, bold=True))]

    def _ending_rows(self) -> list[Row]:
        if self.reply.finish is None:
            return []
        text = f"─ {describe_finish(self.reply)} · {len(self.reply.tokens):,} tokens"
        if self.reply.scores[-1:] != self.reply.heats[-1:]:
            text += " · coloured by a text measure"
        style = Style(color=self._theme.alarm if self.reply.error else self._theme.muted)
        return [[Segment(text[start:end], style)] for start, end in wrap(text, self._width)]
