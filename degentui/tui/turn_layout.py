"""One turn of the transcript as rows: the prompt, the reply's heatmap, and marks on it."""

from bisect import bisect_left, bisect_right
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size, split_graphemes
from rich.segment import Segment
from rich.style import Style

from degentui.records.describe import describe_finish, describe_unit
from degentui.records.printable import printable
from degentui.records.reply import Reply
from degentui.tui.cursor import PROMPT
from degentui.tui.theme import Theme
from degentui.tui.wrapping import wrap

SPEAKER = "you  "
CURSOR = Style(reverse=True)
LONGEST_UNIT = 40


class ReplyRow(NamedTuple):
    """Coloured only when it is drawn. It differs from its earlier self whenever its look does."""

    layout: "TurnLayout"
    start: int
    end: int
    scored_to: int
    cursor: int | None = None  # the token that it is on, if that is in this row


Row = ReplyRow | list[Segment]


def _shown(text: str) -> str:
    return printable(text).replace("\t", "    ")


class TurnLayout:
    def __init__(self, reply: Reply, width: int, theme: Theme, place: str = "") -> None:
        """`place` says which of its turn's attempts this is."""
        self.reply, self._width, self._theme, self._place = reply, width, theme, place
        self._text = ""
        self._token_starts = [0]  # in `_text`, and then its end
        self._spans = [(0, 0)]
        self._prompt_rows = self._lay_out_prompt(Style())
        self.prompt_height = len(self._prompt_rows)

    def rows(self, cursor: int | None = None) -> list[Row]:
        self._take_new_tokens()
        scored_to = self._token_starts[len(self.reply.heats)]
        body: list[Row] = [ReplyRow(self, start, end, min(end, scored_to)) for start, end in self._spans]
        if cursor is not None and cursor != PROMPT:
            line, _ = self.position(cursor)
            body[line] = ReplyRow(self, *self._spans[line], min(self._spans[line][1], scored_to), cursor)
        for index, label, colour in sorted(self._marks(), reverse=True):
            line, column = self.position(index)
            body.insert(line + 1, self._mark_row(column, label, colour))
        prompt_rows = self._lay_out_prompt(CURSOR) if cursor == PROMPT else self._prompt_rows
        return [*prompt_rows, [], *body, *self._ending_rows(), []]

    def position(self, token: int) -> tuple[int, int]:
        """Its line of the reply, and its column."""
        offset = self._token_starts[token]
        line = bisect_right(self._spans, offset, key=lambda span: span[0]) - 1
        return line, cell_len(self._text[self._spans[line][0] : offset])

    def token_at(self, row: ReplyRow, column: int) -> int:
        """Of those that begin in that row, the last to begin at or before the column."""
        line = bisect_right(self._spans, row.start, key=lambda span: span[0])
        following = self._spans[line][0] if line < len(self._spans) else len(self._text) + 1
        first, stop = (
            bisect_left(self._token_starts, at, hi=len(self.reply.tokens)) for at in (row.start, following)
        )
        begun = (token for token in range(first, stop) if self.position(token)[1] <= column)
        return max(begun, default=min(first, len(self.reply.tokens) - 1))

    def segments(self, row: ReplyRow) -> list[Segment]:
        """A grapheme that spans tokens takes the colour of its first, so that it is never split."""
        text, heats = self._text[row.start : row.end], self.reply.heats

        def style(grapheme: tuple[int, int, int]) -> Style:
            token = bisect_right(self._token_starts, row.start + grapheme[0]) - 1
            heat = self._theme.token_style(heats[token] if token < len(heats) else None)
            return heat + CURSOR if token == row.cursor else heat

        segments = [
            Segment("".join(text[start:end] for start, end, _ in run), heat)
            for heat, run in groupby(split_graphemes(text)[0], style)
        ]
        # A line break and the end token have no cell of their own to show the cursor in.
        unseen = row.cursor is not None and not any(each.style and each.style.reverse for each in segments)
        return [*segments, Segment(" ", CURSOR)] if unseen else segments

    def _take_new_tokens(self) -> None:
        added = [_shown(token) for token in self.reply.tokens[len(self._token_starts) - 1 :]]
        for token in added:
            self._token_starts.append(self._token_starts[-1] + len(token))
        self._text += "".join(added)
        self._spans[-1:] = wrap(self._text, self._width, start=self._spans[-1][0])

    def _lay_out_prompt(self, added: Style) -> list[Row]:
        text = _shown(self.reply.prompt)
        speaker, words = Style(color=self._theme.accent, bold=True), Style(color=self._theme.accent) + added
        return [
            [Segment(" " * len(SPEAKER) if start else SPEAKER, speaker), Segment(text[start:end], words)]
            for start, end in wrap(text, max(self._width - len(SPEAKER), 1))
        ]

    def _marks(self) -> set[tuple[int, str, str]]:
        reply = self.reply
        marks = {
            (rewind.keep, "loop cut out here" if rewind.remedy else "rewound to here", self._theme.accent)
            for rewind in reply.standing_rewinds
            if rewind.keep or rewind.remedy
        }
        for alarm in reply.alarms:
            column = self.position(alarm.loop.start)[1]
            room = max(column, self._width - column) - len('^ loop starts here: "" × 9999')
            unit = describe_unit(reply, alarm, min(room, LONGEST_UNIT)) if room > 1 else ""
            marks.add((alarm.loop.start, f"loop starts here{unit and ': ' + unit}", self._theme.alarm))
        return marks

    def _mark_row(self, column: int, label: str, colour: str) -> Row:
        column = min(column, self._width - 1)
        if column + cell_len(label) + 2 <= self._width or cell_len(label) >= column:
            text = " " * column + set_cell_size(f"^ {label}", self._width - column).rstrip()
        else:
            text = " " * (column - 1 - cell_len(label)) + f"{label} ^"
        return [Segment(text, Style(color=colour, bold=True))]

    def _ending_rows(self) -> list[Row]:
        if self.reply.finish is None:
            return []
        text = f"─ {describe_finish(self.reply)} · {len(self.reply.tokens):,} tokens{self._place}"
        if self.reply.scores[-1:] != self.reply.heats[-1:]:
            text += " · coloured by a text measure"
        style = Style(color=self._theme.alarm if self.reply.error else self._theme.muted)
        return [[Segment(text[start:end], style)] for start, end in wrap(text, self._width)]
