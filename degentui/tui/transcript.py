"""The heatmap of a whole chat. It lays out only what is new, and draws only what shows."""

from bisect import bisect_right
from dataclasses import dataclass

from textual.events import Click
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from degentui.records.conversation import Conversation
from degentui.records.reply import Reply
from degentui.tui.cursor import PROMPT, Cursor
from degentui.tui.theme import Theme
from degentui.tui.turn_layout import ReplyRow, Row, TurnLayout


class Transcript(ScrollView, can_focus=False):
    @dataclass
    class Clicked(Message):
        cursor: Cursor

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.cursor: Cursor | None = None
        self._conversation = Conversation()
        self._width = 0
        self._layouts: list[TurnLayout] = []
        self._first_rows: list[int] = []  # of each layout
        self._rows: list[Row] = []
        self._following = True

    def show(self, conversation: Conversation) -> None:
        self._conversation, turns = conversation, conversation.turns
        self.cursor = self.cursor.within(turns) if self.cursor and turns else None
        if self._width:
            self._lay_out(len(turns))

    def move_cursor(self, cursor: Cursor | None) -> None:
        """The view stays with the cursor, and not with the stream."""
        before, self.cursor = self.cursor, cursor
        if not self._width or cursor == before:
            return
        self.cursor = cursor and cursor.within(self._conversation.turns)
        self._lay_out(min(each.turn for each in (before, self.cursor) if each))
        if self.cursor:
            self.scroll_to_region(Region(0, self._cursor_row(), 1, 1), animate=False, immediate=True)
        elif self._following:
            self.follow()

    def cursor_in_next_line(self, step: int) -> Cursor:
        assert self.cursor
        turn, index = self.cursor
        column = 0 if index == PROMPT else self._layouts[turn].position(index)[1]
        lines = range(self._cursor_row() + step, len(self._rows) if step > 0 else -1, step)
        found = (self._cursor_at(y, column) for y in lines)
        return next(
            (each for each in found if each and (each > self.cursor if step > 0 else each < self.cursor)),
            self.cursor,
        )

    def on_click(self, event: Click) -> None:
        offset = event.get_content_offset(self)
        if offset and (cursor := self._cursor_at(offset.y + self.scroll_offset.y, offset.x)):
            self.post_message(self.Clicked(cursor))

    def _cursor_at(self, y: int, column: int) -> Cursor | None:
        if y >= len(self._rows):
            return None
        turn, row = bisect_right(self._first_rows, y) - 1, self._rows[y]
        if isinstance(row, ReplyRow):
            return Cursor(turn, row.layout.token_at(row, column))
        return (
            Cursor(turn, PROMPT) if y - self._first_rows[turn] < self._layouts[turn].prompt_height else None
        )

    def _cursor_row(self) -> int:
        assert self.cursor
        first = self._first_rows[self.cursor.turn]
        rows = enumerate(self._rows[first:], first)
        return next((y for y, row in rows if isinstance(row, ReplyRow) and row.cursor is not None), first)

    def show_turn(self, turn: int) -> None:
        self.scroll_to(y=self._first_rows[turn], animate=False)

    def follow(self) -> None:
        self._following = True
        self.scroll_to(y=self.max_scroll_y, animate=False, force=True)

    def on_resize(self) -> None:
        if (width := self.scrollable_content_region.width) != self._width:
            self._width, self._layouts = width, []
            self.show(self._conversation)
        if self.cursor:
            self.scroll_to_region(Region(0, self._cursor_row(), 1, 1), animate=False)
        elif self._following:
            self.follow()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._following = new_value >= self.max_scroll_y

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        row = self._rows[y] if y < len(self._rows) else []
        segments = row.layout.segments(row) if isinstance(row, ReplyRow) else row
        return Strip(segments).apply_style(self.rich_style).crop_extend(0, self._width, self.rich_style)

    def _lay_out(self, changed: int) -> None:
        """From the turn `changed`, or from the last one that was there, which may have grown."""
        turns = self._conversation.turns
        kept = sum(layout.reply is turn for layout, turn in zip(self._layouts, turns, strict=False))
        self._layouts[kept:] = [self._new_layout(turn) for turn in turns[kept:]]
        first_turn = min(max(kept - 1, 0), changed)
        first_row = self._first_rows[first_turn] if first_turn else 0
        before = self._rows[first_row:]
        del self._rows[first_row:], self._first_rows[first_turn:]
        for turn, layout in enumerate(self._layouts[first_turn:], first_turn):
            self._first_rows.append(len(self._rows))
            self._rows += layout.rows(self.cursor.token if self.cursor and self.cursor.turn == turn else None)
        self._redraw(first_row, before)

    def _new_layout(self, reply: Reply) -> TurnLayout:
        attempts = self._conversation.attempts(reply)
        place = f" · branch {attempts.index(reply) + 1} of {len(attempts)}" if len(attempts) > 1 else ""
        return TurnLayout(reply, self._width, self._theme, place)

    def _redraw(self, first_row: int, before: list[Row]) -> None:
        top = self.scroll_offset.y
        for y in range(max(first_row, top), top + self.size.height):
            if self._rows[y : y + 1] != before[y - first_row : y - first_row + 1]:
                self.refresh_line(y)
        if len(self._rows) != self.virtual_size.height:
            following = self._following
            self.virtual_size = Size(self._width, len(self._rows))
            if following and not self.cursor:
                self.follow()
