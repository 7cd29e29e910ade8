"""A reply as a heatmap of its tokens, with marks between the lines."""

from bisect import bisect_left, bisect_right
from functools import lru_cache
from itertools import accumulate, groupby

from rich.cells import cell_len, set_cell_size, split_graphemes
from rich.segment import Segment
from rich.style import Style

from degentui.records.describe import describe_unit
from degentui.records.measures import Measure, value_of
from degentui.records.reply import Reply
from degentui.tui.cursor import PROMPT
from degentui.tui.theme import Theme
from degentui.tui.turn_layout import Row, TurnLayout, View, shown
from degentui.tui.wrapping import wrap

LONGEST_UNIT = 40
ROWS_KEPT = 256


class HeatLayout(TurnLayout):
    def __init__(self, reply: Reply, width: int, theme: Theme, place: str) -> None:
        super().__init__(reply, width, theme, place)
        self._text = ""
        self._token_starts = [0]  # in `_text`, and then its end
        self._spans = [(0, 0)]  # of each line
        self._marks: list[tuple[int, Row]] = []  # each with its token
        self._mark_ys: list[int] = []
        self._coloured = lru_cache(ROWS_KEPT)(self._colour)

    def place_of(self, token: int) -> tuple[int, int]:
        if token == PROMPT:
            return 0, 0
        line, column = self._position(token)
        marks_above = sum(y - number <= line for number, y in enumerate(self._mark_ys))
        return self.prompt_height + 1 + line + marks_above, column

    def token_at(self, y: int, column: int) -> int | None:
        """Of those that begin in that row, the last to begin at or before the column."""
        body_y = y - self.prompt_height - 1
        if not 0 <= body_y < self._reply_height or body_y in self._mark_ys:
            return super().token_at(y, column)
        line, count = body_y - bisect_left(self._mark_ys, body_y), len(self._token_starts) - 1
        first, stop = (bisect_left(self._token_starts, at, hi=count) for at in self._reach(line))
        begun = (token for token in range(first, stop) if self._position(token)[1] <= column)
        return max(begun, default=min(first, count - 1))

    @property
    def _reply_height(self) -> int:
        return len(self._spans) + len(self._marks)

    def _update_reply(self) -> None:
        if added := list(map(shown, self.reply.tokens[len(self._token_starts) - 1 :])):
            self._token_starts[-1:] = accumulate(map(len, added), initial=self._token_starts[-1])
            self._text += "".join(added)
            self._spans[-1:] = wrap(self._text, self._width, start=self._spans[-1][0])
        marks = sorted(self._labels())
        self._marks = [(token, self._mark_row(token, label, colour)) for token, label, colour in marks]
        self._mark_ys = [self._position(token)[0] + above for above, (token, *_) in enumerate(marks, 1)]

    def _reply_row(self, y: int, view: View) -> Row:
        above, cursor = bisect_left(self._mark_ys, y), view.cursor
        seen_to = cursor + 1 if view.hide_after_cursor and cursor is not None else len(self._token_starts)
        if self._mark_ys[above : above + 1] == [y]:
            token, row = self._marks[above]
            return row if token < seen_to else Row()
        (start, end), reach = self._spans[y - above], self._reach(y - above)
        wraps, starts = reach[1] == end, self._token_starts
        if cursor is not None and (cursor == PROMPT or not reach[0] <= starts[cursor] < reach[1]):
            cursor = None
        if seen_to < len(starts):
            end = max(min(end, starts[seen_to]), start)
        known = len(self.reply.labels if view.measure == "label" else self.reply.heats)
        return Row(self._coloured(start, end, min(end, starts[known]), view.measure, cursor), wraps)

    def _reach(self, line: int) -> tuple[int, int]:
        """From its start to the next one's."""
        following = self._spans[line + 1][0] if line + 1 < len(self._spans) else len(self._text) + 1
        return self._spans[line][0], following

    def _position(self, token: int) -> tuple[int, int]:
        offset = self._token_starts[token]
        line = bisect_right(self._spans, offset, key=lambda span: span[0]) - 1
        return line, cell_len(self._text[self._spans[line][0] : offset])

    def _colour(
        self, start: int, end: int, _known_to: int, measure: Measure, cursor: int | None
    ) -> tuple[Segment, ...]:
        """A grapheme that spans tokens takes the colour of its first, so that it is never split."""
        text, runs = self._text[start:end], []

        def token_of(grapheme: tuple[int, int, int]) -> int:
            return bisect_right(self._token_starts, start + grapheme[0]) - 1

        cursor_shows = cursor is None
        for token, run in groupby(split_graphemes(text)[0], token_of):
            style, graphemes = self._theme.token_style(value_of(self.reply, measure, token)), list(run)
            if token == cursor:
                style, cursor_shows = style + Style(reverse=not style.reverse), True
            runs.append(Segment(text[graphemes[0][0] : graphemes[-1][1]], style))
        # A line break and the end token have no cell of their own to show the cursor in.
        return (*Segment.simplify(runs), *[Segment(" ", Style(reverse=True))] * (not cursor_shows))

    def _labels(self) -> set[tuple[int, str, str]]:
        reply = self.reply
        marks = {
            (rewind.keep, "loop cut out here" if rewind.remedy else "rewound to here", self._theme.accent)
            for rewind in reply.standing_rewinds
            if rewind.keep or rewind.remedy
        }
        for alarm in reply.alarms:
            column = self._position(alarm.loop.start)[1]
            room = max(column, self._width - column) - len('^ loop starts here: "" and the like')
            unit = describe_unit(reply, alarm, min(room, LONGEST_UNIT)) if room > 1 else ""
            marks.add((alarm.loop.start, f"loop starts here{unit and ': ' + unit}", self._theme.alarm))
        return marks

    def _mark_row(self, token: int, label: str, colour: str) -> Row:
        column = min(self._position(token)[1], self._width - 1)
        if column + cell_len(label) + 2 <= self._width or cell_len(label) >= column:
            text = " " * column + set_cell_size(f"^ {label}", self._width - column).rstrip()
        else:
            text = " " * (column - 1 - cell_len(label)) + f"{label} ^"
        return Row((Segment(text, Style(color=colour, bold=True)),), is_text=False)
