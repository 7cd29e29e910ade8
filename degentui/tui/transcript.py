"""A whole chat, as a heatmap or as Markdown. It lays out only what is new, and draws only what shows."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.events import Click
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.selection import Selection
from textual.strip import Strip

from degentui.records.conversation import Conversation
from degentui.records.measures import Measure
from degentui.records.reply import Reply
from degentui.tui.app import app_of
from degentui.tui.cursor import Cursor
from degentui.tui.heat_layout import HeatLayout
from degentui.tui.turn_layout import Row, TurnLayout, View

LEAP = 4  # a stream scrolls by a quarter of the view, since each scroll repaints all of it


class Transcript(ScrollView, can_focus=False):
    @dataclass
    class Clicked(Message):
        cursor: Cursor

    def __init__(self) -> None:
        super().__init__()
        self.cursor: Cursor | None = None
        self.measure: Measure = "score"
        self.hide_after_cursor = False
        self.markdown = False
        self._conversation = Conversation()
        self._width = 0
        self._layouts: list[TurnLayout] = []
        self._first_rows = [0]  # of each layout, and then their end
        self._drawn: dict[int, Row] = {}
        self._following = True

    def show(self, conversation: Conversation) -> None:
        self._conversation, turns = conversation, conversation.turns
        self.cursor = self.cursor.within(turns) if self.cursor and turns else None
        if self._width:
            self._lay_out()

    def show_markdown(self, markdown: bool) -> None:
        self.markdown = markdown
        self._start_again()

    def move_cursor(self, cursor: Cursor | None) -> None:
        """The view stays with the cursor, and not with the stream. A cursor needs the heatmap."""
        before, self.cursor = self.cursor, cursor and cursor.within(self._conversation.turns)
        if self.cursor != before and self._width:
            if self.cursor and self.markdown:
                self.show_markdown(False)
            self._lay_out()
            self._keep_in_view()

    def cursor_in_next_line(self, step: int) -> Cursor:
        assert self.cursor
        if self.markdown:
            self.show_markdown(False)
        y, column = self._cursor_place()
        lines = range(y + step, self._first_rows[-1] if step > 0 else -1, step)
        found = (self._cursor_at(y, column) for y in lines)
        return next(
            (each for each in found if each and (each > self.cursor if step > 0 else each < self.cursor)),
            self.cursor,
        )

    def follow(self) -> None:
        self._following = True
        self.scroll_to(y=self.max_scroll_y, animate=False, force=True)

    def on_mount(self) -> None:
        app_of(self).restyled.subscribe(self, lambda _: self._start_again())

    def on_resize(self) -> None:
        if (width := self.scrollable_content_region.width) != self._width:
            self._width = width
            self._start_again()
        self._keep_in_view()

    def on_click(self, event: Click) -> None:
        offset = None if self.text_selection or self.markdown else event.get_content_offset(self)
        if offset is not None and (cursor := self._cursor_at(offset.y + self.scroll_offset.y, offset.x)):
            self.post_message(self.Clicked(cursor))

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._following = new_value >= self.max_scroll_y

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        row = self._drawn[y] = self._row(y)
        strip = Strip(row.segments).apply_style(self.rich_style)
        if self.text_selection and (span := self.text_selection.get_span(y)):
            start, end = (cell_len(strip.text[:at]) if at >= 0 else strip.cell_length for at in span)
            selected = Segment(strip.crop(start, end).text, self.rich_style + Style(reverse=True))
            strip = Strip.join([strip.crop(0, start), Strip([selected]), strip.crop(max(start, end))])
        return strip.crop_extend(0, self._width, self.rich_style).apply_offsets(0, y)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        """Without the marks, or the breaks that only wrapping made."""
        first = selection.start.y if selection.start else 0
        last = selection.end.y if selection.end else self._first_rows[-1]
        parts = []
        for y in range(first, last + 1):
            if (row := self._row(y)).is_text and (span := selection.get_span(y)):
                text = "".join(segment.text for segment in row.segments)
                parts.append(text[span[0] : None if span[1] < 0 else span[1]] + "\n" * (not row.wraps))
        return "".join(parts).removesuffix("\n"), "\n"

    def _row(self, y: int) -> Row:
        turn, cursor = bisect_right(self._first_rows, y) - 1, self.cursor
        hidden = self.hide_after_cursor and cursor and not self.markdown
        if turn >= len(self._layouts) or (hidden and cursor and turn > cursor.turn):
            return Row()
        view = View(self.measure)
        if cursor and cursor.turn == turn:
            view = View(self.measure, cursor.token, bool(hidden))
        return self._layouts[turn].row(y - self._first_rows[turn], view)

    def _cursor_at(self, y: int, column: int) -> Cursor | None:
        if (turn := bisect_right(self._first_rows, y) - 1) >= len(self._layouts):
            return None
        token = self._layouts[turn].token_at(y - self._first_rows[turn], column)
        return None if token is None else Cursor(turn, token)

    def _cursor_place(self) -> tuple[int, int]:
        assert self.cursor
        y, column = self._layouts[self.cursor.turn].place_of(self.cursor.token)
        return self._first_rows[self.cursor.turn] + y, column

    def _keep_in_view(self) -> None:
        if self.cursor and self._layouts:
            y, margin = self._cursor_place()[0], self.size.height // LEAP
            if not self.scroll_offset.y <= y < self.scroll_offset.y + self.size.height - 1:
                around = Region(0, max(y - margin, 0), 1, 2 * margin + 1)
                self.scroll_to_region(around, animate=False, immediate=True, force=True)
        elif self._following:
            self.follow()

    def _start_again(self) -> None:
        if self._width:
            self._layouts = []
            self._lay_out()
            self.refresh()
            self.call_after_refresh(self._keep_in_view)

    def _lay_out(self) -> None:
        """From the last turn that was there before, which may have grown."""
        turns = self._conversation.turns
        kept = sum(layout.reply is turn for layout, turn in zip(self._layouts, turns, strict=False))
        self._layouts[kept:] = [self._new_layout(turn) for turn in turns[kept:]]
        first = max(kept - 1, 0)
        for layout in self._layouts[first:]:
            layout.update()
        heights = (layout.height for layout in self._layouts[first:])
        self._first_rows[first:] = accumulate(heights, initial=self._first_rows[first])
        self._resize()
        shown = range(self.scroll_offset.y, self.scroll_offset.y + self.size.height)
        self._drawn = {y: self._drawn[y] for y in shown if y in self._drawn}
        for y in shown:
            if self._drawn.get(y) != self._row(y):
                self.refresh_line(y)

    def _new_layout(self, reply: Reply) -> TurnLayout:
        attempts = self._conversation.attempts(reply)
        place = f" · branch {attempts.index(reply) + 1} of {len(attempts)}" if len(attempts) > 1 else ""
        if not self.markdown:
            return HeatLayout(reply, self._width, app_of(self).look, place)
        from degentui.tui.markdown_layout import MarkdownLayout

        return MarkdownLayout(reply, self._width, app_of(self).look, place)

    def _resize(self) -> None:
        height, last = self._first_rows[-1], self._conversation.last
        if last and last.is_growing and height > self.size.height:
            height += -height % max(self.size.height // LEAP, 1)
        if (height := max(height, self.size.height)) != self.virtual_size.height:
            following = self._following
            self.virtual_size = Size(self._width, height)
            if following and not self.cursor:
                self.follow()
