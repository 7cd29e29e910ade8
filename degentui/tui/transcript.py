"""The heatmap of a whole chat. It lays out only what is new, and draws only what shows."""

from collections.abc import Sequence

from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from degentui.records.conversation import Reply
from degentui.tui.theme import Theme
from degentui.tui.turn_layout import ReplyRow, Row, TurnLayout


class Transcript(ScrollView, can_focus=False):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._turns: Sequence[Reply] = ()
        self._width = 0
        self._layouts: list[TurnLayout] = []
        self._first_rows: list[int] = []  # of each layout
        self._rows: list[Row] = []
        self._following = True

    def show(self, turns: Sequence[Reply]) -> None:
        self._turns = turns
        if self._width:
            self._lay_out()

    def show_turn(self, turn: int) -> None:
        self.scroll_to(y=self._first_rows[turn], animate=False)

    def follow(self) -> None:
        self._following = True
        self.scroll_to(y=self.max_scroll_y, animate=False, force=True)

    def on_resize(self) -> None:
        if (width := self.scrollable_content_region.width) != self._width:
            self._width, self._layouts = width, []
            self.show(self._turns)
        if self._following:
            self.follow()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._following = new_value >= self.max_scroll_y

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        row = self._rows[y] if y < len(self._rows) else []
        segments = row.layout.segments(row) if isinstance(row, ReplyRow) else row
        return Strip(segments).apply_style(self.rich_style).crop_extend(0, self._width, self.rich_style)

    def _lay_out(self) -> None:
        pairs = zip(self._layouts, self._turns, strict=False)
        kept = sum(layout.reply is turn for layout, turn in pairs)
        self._layouts[kept:] = [TurnLayout(turn, self._width, self._theme) for turn in self._turns[kept:]]
        first_turn = max(kept - 1, 0)  # the last turn that was there may have grown
        first_row = self._first_rows[first_turn] if first_turn else 0
        before = self._rows[first_row:]
        del self._rows[first_row:], self._first_rows[first_turn:]
        for layout in self._layouts[first_turn:]:
            self._first_rows.append(len(self._rows))
            self._rows += layout.rows()
        self._redraw(first_row, before)

    def _redraw(self, first_row: int, before: list[Row]) -> None:
        top = self.scroll_offset.y
        for y in range(max(first_row, top), top + self.size.height):
            if self._rows[y : y + 1] != before[y - first_row : y - first_row + 1]:
                self.refresh_line(y)
        if len(self._rows) != self.virtual_size.height:
            following = self._following
            self.virtual_size = Size(self._width, len(self._rows))
            if following:
                self.follow()
